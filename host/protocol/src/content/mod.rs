//! Byte strings of any size, held inline in records or in blobs.

mod checksum;
mod copy;
mod folder;
mod hash;
mod link;
mod parts;
mod reader;
mod shared_blobs;
#[cfg(test)]
mod tests;
mod writer;

pub use checksum::seal_range;
pub(crate) use copy::BlobCopier;
pub use folder::Folder;
pub use parts::{Content, PART_BYTES};
pub use reader::Reader;
pub use writer::Writer;
