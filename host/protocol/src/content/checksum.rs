//! The encoding of blobs: blocks that each end in a CRC-32, so that a ranged read can be verified without fetching the
//! rest. "Plain" bytes have no checksums, and "sealed" bytes do.

use std::io;
use std::ops::Range;

use bytes::Bytes;

use super::parts::PART_BYTES;
use crate::id::{PartId, truncated_hash};

const BLOCK_BYTES: usize = 16 << 10;
const CHECKSUM_BYTES: usize = 4;
const SEALED_BLOCK_BYTES: usize = BLOCK_BYTES + CHECKSUM_BYTES;

/// Builds one blob, adding a checksum after each block.
#[derive(Default)]
pub(super) struct BlobEncoder {
    sealed: Vec<u8>,
    plain_size: usize,
    hasher: blake3::Hasher,
}

impl BlobEncoder {
    pub fn plain_size(&self) -> usize {
        self.plain_size
    }

    pub fn push(&mut self, mut plain: &[u8]) {
        self.hasher.update(plain);
        // A blob larger than one block often grows to a whole part. Reserving that at once avoids repeated copying.
        let expected = if self.plain_size > BLOCK_BYTES { PART_BYTES } else { self.plain_size + plain.len() };
        self.sealed.reserve_exact(sealed_size(expected).saturating_sub(self.sealed.len()));
        while !plain.is_empty() {
            let room_in_block = BLOCK_BYTES - self.plain_size % BLOCK_BYTES;
            let (filling, rest) = plain.split_at(plain.len().min(room_in_block));
            self.sealed.extend_from_slice(filling);
            self.plain_size += filling.len();
            plain = rest;
            if self.plain_size.is_multiple_of(BLOCK_BYTES) {
                self.end_block(BLOCK_BYTES);
            }
        }
    }

    /// Returns the blob's id, which is the hash of its plain bytes, and its sealed bytes.
    pub fn finish(mut self) -> (PartId, Bytes) {
        if !self.plain_size.is_multiple_of(BLOCK_BYTES) {
            self.end_block(self.plain_size % BLOCK_BYTES);
        }
        // An in-memory store would otherwise keep the spare capacity.
        self.sealed.shrink_to_fit();
        (PartId(truncated_hash(&self.hasher)), self.sealed.into())
    }

    /// Returns the bytes as they were pushed. Only valid for less than one block, which has no checksum yet.
    pub fn into_plain(self) -> Bytes {
        self.sealed.into()
    }

    fn end_block(&mut self, size: usize) {
        let checksum = crc32fast::hash(&self.sealed[self.sealed.len() - size..]);
        self.sealed.extend_from_slice(&checksum.to_le_bytes());
    }
}

fn sealed_size(plain_size: usize) -> usize {
    plain_size + plain_size.div_ceil(BLOCK_BYTES) * CHECKSUM_BYTES
}

/// The range of sealed bytes, in whole blocks, that contains the plain range `wanted`.
pub(super) fn sealed_range(wanted: &Range<usize>) -> Range<u64> {
    let offset = |block: usize| (block * SEALED_BLOCK_BYTES) as u64;
    offset(wanted.start / BLOCK_BYTES)..offset(wanted.end.div_ceil(BLOCK_BYTES))
}

/// Produces a range of a blob's sealed bytes from plain data that was never stored, such as a local file.
///
/// `range` must start at a block boundary. `read` fills a buffer from an offset in the `plain_size` plain bytes.
pub fn seal_range(
    plain_size: usize,
    range: Range<u64>,
    read: impl Fn(&mut [u8], usize) -> io::Result<()>,
) -> io::Result<Bytes> {
    let end = range.end.min(sealed_size(plain_size) as u64);
    let mut sealed = vec![0; end.saturating_sub(range.start) as usize];
    let first_block = range.start as usize / SEALED_BLOCK_BYTES;
    for (sealed_block, index) in sealed.chunks_mut(SEALED_BLOCK_BYTES).zip(first_block..) {
        let (block, checksum) = sealed_block.split_last_chunk_mut().ok_or(io::ErrorKind::InvalidInput)?;
        read(block, index * BLOCK_BYTES)?;
        *checksum = crc32fast::hash(block).to_le_bytes();
    }
    Ok(sealed.into())
}

/// Whether every checksum of a whole blob matches.
pub(super) fn is_intact(sealed: &[u8]) -> bool {
    sealed.chunks(SEALED_BLOCK_BYTES).all(|sealed_block| verified(sealed_block).is_some())
}

/// Returns a block's plain bytes, if its checksum matches.
fn verified(sealed_block: &[u8]) -> Option<&[u8]> {
    let (block, checksum) = sealed_block.split_last_chunk::<CHECKSUM_BYTES>()?;
    (crc32fast::hash(block).to_le_bytes() == *checksum).then_some(block)
}

/// Verifies the blocks fetched for [`sealed_range`], and appends the `wanted` bytes to `plain`. Returns None if they
/// are damaged.
pub(super) fn unseal(sealed: &[u8], wanted: &Range<usize>, plain: &mut Vec<u8>) -> Option<()> {
    let mut skip = wanted.start % BLOCK_BYTES;
    let mut missing = wanted.len();
    for sealed_block in sealed.chunks(SEALED_BLOCK_BYTES) {
        let block = verified(sealed_block)?;
        let useful = block.get(skip..block.len().min(skip + missing))?;
        plain.extend_from_slice(useful);
        skip = 0;
        missing -= useful.len();
    }
    (missing == 0).then_some(())
}
