//! GeoParquet, and Parquet with its own `GEOMETRY` type.

mod assemble;
mod covering;
mod footer;
mod geo_metadata;
mod geoarrow;
mod layout;
mod pages;
mod pieces;
mod reader;
mod scalar;
mod thrift;
mod tree;
mod write;

pub use reader::Header;
pub use write::GeoParquetWriter;
