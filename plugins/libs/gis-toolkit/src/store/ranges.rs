//! Fetches scattered parts of blobs in few requests, and makes those together.

use std::ops::Range;

use taskbag_sdk::prelude::*;

/// Fetching this much between two ranges costs less than another request to the store.
const MAX_GAP_BYTES: u32 = 32 << 10;

/// A blob, and the start and end of some ranges in it, in rising order.
pub type Wanted<'a> = (&'a Blob, &'a [[u32; 2]]);

/// The reply to each request for one blob, after its offset.
pub struct FetchedRanges(Vec<(u32, Vec<u8>)>);

impl FetchedRanges {
    pub fn fetch((blob, ranges): Wanted<'_>) -> Result<Self> {
        Self::receive(ranges, &mut Blob::read_ranges(requests((blob, ranges))))
    }

    /// Fetches from several blobs, a batch of requests ahead of the caller.
    pub fn fetch_each<'a>(wanted: impl Iterator<Item = Wanted<'a>> + Clone) -> impl Iterator<Item = Result<Self>> {
        let mut replies = Blob::read_ranges(wanted.clone().flat_map(requests));
        wanted.map(move |(_, ranges)| Self::receive(ranges, &mut replies))
    }

    fn receive(ranges: &[[u32; 2]], replies: &mut dyn Iterator<Item = Result<Vec<u8>>>) -> Result<Self> {
        merged(ranges).zip(replies).map(|([start, _], reply)| Ok((start, reply?))).collect::<Result<_>>().map(Self)
    }

    /// The bytes of one of the ranges.
    pub fn get(&self, [start, end]: [u32; 2]) -> &[u8] {
        let (offset, bytes) = &self.0[self.0.partition_point(|(offset, _)| *offset <= start) - 1];
        &bytes[(start - offset) as usize..(end - offset) as usize]
    }
}

fn requests<'a>((blob, ranges): Wanted<'a>) -> impl Iterator<Item = (&'a Blob, Range<u64>)> {
    merged(ranges).map(move |[start, end]| (blob, start.into()..end.into()))
}

fn merged(ranges: &[[u32; 2]]) -> impl Iterator<Item = [u32; 2]> {
    let groups = ranges.chunk_by(|[_, end], [start, _]| start - end <= MAX_GAP_BYTES);
    groups.map(|near| [near[0][0], near[near.len() - 1][1]])
}
