//! A blob is blocks that each end in a CRC-32, so that a ranged read is checked without fetching the rest.

use std::ops::Range;

use bytes::Bytes;

const BLOCK_BYTES: usize = 16 << 10;
const CHECKSUM_BYTES: usize = 4;
const SEALED_BLOCK_BYTES: usize = BLOCK_BYTES + CHECKSUM_BYTES;

pub(super) fn seal(plain: &[u8]) -> Bytes {
    let mut sealed = Vec::with_capacity(sealed_size(plain.len()));
    for block in plain.chunks(BLOCK_BYTES) {
        sealed.extend_from_slice(block);
        sealed.extend_from_slice(&crc32fast::hash(block).to_le_bytes());
    }
    sealed.into()
}

fn sealed_size(plain_size: usize) -> usize {
    plain_size + plain_size.div_ceil(BLOCK_BYTES) * CHECKSUM_BYTES
}

/// The whole blocks that hold `wanted`.
pub(super) fn sealed_range(wanted: &Range<usize>) -> Range<u64> {
    let offset = |block: usize| (block * SEALED_BLOCK_BYTES) as u64;
    offset(wanted.start / BLOCK_BYTES)..offset(wanted.end.div_ceil(BLOCK_BYTES))
}

/// Checks what was fetched for [`sealed_range`], and appends the `wanted` bytes. Gives nothing if they are damaged.
pub(super) fn unseal(sealed: &[u8], wanted: &Range<usize>, plain: &mut Vec<u8>) -> Option<()> {
    let (mut skip, mut missing) = (wanted.start % BLOCK_BYTES, wanted.len());
    for sealed_block in sealed.chunks(SEALED_BLOCK_BYTES) {
        let (block, checksum) = sealed_block.split_last_chunk::<CHECKSUM_BYTES>()?;
        if crc32fast::hash(block).to_le_bytes() != *checksum {
            return None;
        }
        let useful = block.get(skip..block.len().min(skip + missing))?;
        plain.extend_from_slice(useful);
        (skip, missing) = (0, missing - useful.len());
    }
    (missing == 0).then_some(())
}
