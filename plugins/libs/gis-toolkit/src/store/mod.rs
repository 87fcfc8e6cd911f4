//! The binary forms in which features and partial results pass from task to task.

mod catalog;
mod chunk;
mod corners;
pub mod curve;
mod merge;
mod number;
mod ranges;
mod record;
mod runs;
mod sections;
mod selection;

pub(crate) use catalog::StoredBlock;
pub use catalog::{Catalog, Index};
pub use chunk::{Chunk, ChunkBuilder, Entry, SamplePoint, size_order};
pub use number::{push_number, take_number};
pub use record::{Record, decode_geometry, encode_geometry};
pub(crate) use runs::{KeyRange, Run, RunWriter};
pub use selection::Selection;
