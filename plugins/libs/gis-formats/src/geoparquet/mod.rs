//! GeoParquet, and Parquet with its own `GEOMETRY` type.

mod assemble;
mod buffers;
mod footer;
mod geo_metadata;
mod geoarrow;
mod layout;
mod pages;
mod reader;
mod scalar;
mod thrift;
mod tree;
mod writer;

pub use reader::Header;
pub use writer::GeoParquetWriter;
