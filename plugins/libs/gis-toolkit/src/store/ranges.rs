//! Fetches scattered parts of a blob in few requests.

use taskbag_sdk::Reader;
use taskbag_sdk::prelude::*;

/// Fetching this much between two ranges costs less than another request to the store.
const MAX_GAP_BYTES: u32 = 32 << 10;

/// The reply to each request, after its offset in the blob.
pub struct FetchedRanges(Vec<(u32, Vec<u8>)>);

impl FetchedRanges {
    /// `ranges` has the start and end of each, in rising order.
    pub fn fetch(reader: &Reader, ranges: &[[u32; 2]]) -> Result<Self> {
        let request = |near: &[[u32; 2]]| {
            let (start, end) = (near[0][0], near[near.len() - 1][1]);
            Ok((start, reader.read_range(start.into()..end.into())?))
        };
        let requests = ranges.chunk_by(|[_, end], [start, _]| start - end <= MAX_GAP_BYTES);
        requests.map(request).collect::<Result<_>>().map(Self)
    }

    /// The bytes of one of the ranges.
    pub fn get(&self, [start, end]: [u32; 2]) -> &[u8] {
        let (offset, bytes) = &self.0[self.0.partition_point(|(offset, _)| *offset <= start) - 1];
        &bytes[(start - offset) as usize..(end - offset) as usize]
    }
}
