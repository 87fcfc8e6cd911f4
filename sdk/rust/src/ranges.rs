//! Reading many parts of blobs in few calls.

use std::iter;
use std::ops::Range;

use anyhow::{Error, Result};

use crate::blob::Blob;
use crate::host::ranges;

/// What one call fetches ahead of the caller.
const BATCH_BYTES: u64 = 8 << 20;
const BATCH_RANGES: usize = 1024;

impl Blob {
    /// Fetches the part of each range that exists, in order.
    ///
    /// The ranges are fetched in batches as the iterator advances. On a shared store a batch waits for about one round
    /// trip, where [`Reader::read_range`](crate::Reader::read_range) would wait for one with each range.
    ///
    /// ```
    /// # use taskbag_sdk::prelude::*;
    /// let (one, other) = (Blob::new("abc"), Blob::new("xyz"));
    /// let parts = Blob::read_ranges([(&one, 1..2), (&other, 1..9)]).collect::<Result<Vec<_>>>()?;
    /// assert_eq!(parts.concat(), b"byz");
    /// # anyhow::Ok(())
    /// ```
    pub fn read_ranges<'a>(
        wanted: impl IntoIterator<Item = (&'a Self, Range<u64>)>,
    ) -> impl Iterator<Item = Result<Vec<u8>>> {
        let mut wanted = wanted.into_iter().peekable();
        let batches = iter::from_fn(move || {
            let (mut batch, mut room) = (Vec::new(), BATCH_BYTES);
            while let Some((blob, range)) =
                wanted.next_if(|(_, range)| length(range) <= room && batch.len() < BATCH_RANGES)
            {
                room -= length(&range);
                let (source, length) = (blob.name().to_vec(), length(&range) as u32);
                batch.push(ranges::Range { source, offset: range.start, length });
            }
            if !batch.is_empty() {
                return Some(ranges::read_ranges(&batch).map_err(Error::msg));
            }
            wanted.next().map(|(blob, long_range)| Ok(vec![blob.open()?.read_range(long_range)?]))
        });
        batches.flat_map(|batch| match batch {
            Ok(parts) => parts.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }
}

fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_keep_their_order_across_batches() {
        let bytes = Vec::from_iter(0..251).repeat(40_000);
        let (blob, size) = (Blob::new(&bytes), bytes.len() as u64);
        let short = (0..2_500).map(|start| start..start + 3);
        let wanted = Vec::from_iter(short.chain([5..u64::MAX, 7..7, 0..BATCH_BYTES, size - 1..size + 1]));
        let parts = Blob::read_ranges(wanted.iter().map(|range| (&blob, range.clone()))).map(Result::unwrap);
        assert!(parts.eq(wanted.iter().map(|range| &bytes[range.start as usize..range.end.min(size) as usize])));
    }
}
