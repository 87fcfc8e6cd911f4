//! Decodes the pages of a column, as <https://parquet.apache.org/docs/file-format/> describes them.
//!
//! The `parquet` crate's own decoders panic on some damaged pages, which would abort the plugin. They also need a C
//! compiler for zstd, and a source that can be sent between threads.

mod bits;
mod codec;
mod cursor;
mod encodings;
mod header;

pub use cursor::{Cursor, Levels};
