//! Writes GeoParquet 1.1.
//!
//! The `parquet` crate writes the pages' headers and the footer. Its column writers are not used: they would add a tenth
//! to the code of each plugin, and make an object of every text and geometry.

mod bits;
mod buffer;
mod chunk;
mod dictionary;
mod extremes;
mod file;

pub use file::GeoParquetWriter;
