//! Reading content, whole or by range.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use taskbag_storage::Error as StoreError;

use super::checksum::{sealed_range, unseal};
use super::folder::{Folder, PARALLEL_PARTS};
use super::parts::{Content, PART_BYTES, Part};
use crate::id::PartId;
use crate::{Error, Result};

/// How many parts are fetched at once for a read that is too short to take much memory.
const PARALLEL_SMALL_PARTS: usize = 16;
const PARALLEL_RANGES: usize = 32;

/// Reads content at any offset.
#[derive(Clone)]
pub struct Reader {
    folder: Folder,
    content: Content,
    /// The offset at which each part ends.
    ends: Vec<u64>,
}

impl Folder {
    pub fn reader(&self, content: Content) -> Reader {
        let ends = content.0.iter().scan(0, |end, part| {
            *end += part.size();
            Some(*end)
        });
        Reader { folder: self.clone(), ends: ends.collect(), content }
    }

    pub async fn get(&self, content: &Content) -> Result<Bytes> {
        match content.as_inline() {
            Some(bytes) => Ok(bytes),
            None => Ok(self.reader(content.clone()).read(0, usize::MAX).await?.into()),
        }
    }

    pub(super) fn damaged(&self, id: PartId, how: &str) -> Error {
        Error::Damaged(format!("the blob {} {how}", self.blob_name(id)))
    }
}

impl Reader {
    pub fn size(&self) -> u64 {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Reads `length` bytes at `offset`. Returns fewer only at the end of the content.
    pub async fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>> {
        let wanted = offset.min(self.size())..offset.saturating_add(length as u64).min(self.size());
        let mut plain = Vec::with_capacity((wanted.end - wanted.start) as usize);
        let fetches: Vec<_> = self.overlaps(&wanted).map(|(part, range)| self.fetch(part, range)).collect();
        let is_short = wanted.end - wanted.start <= (PARALLEL_PARTS * PART_BYTES) as u64;
        let mut fetched = stream::iter(fetches).buffered(if is_short { PARALLEL_SMALL_PARTS } else { PARALLEL_PARTS });
        while let Some((part, range, bytes)) = fetched.try_next().await? {
            match part.place() {
                None => plain.extend_from_slice(&bytes),
                Some((id, _)) => unseal(&bytes, &range, &mut plain)
                    .ok_or_else(|| self.folder.damaged(id, "is damaged: its checksum does not match"))?,
            }
        }
        Ok(plain)
    }

    /// Makes several reads at once, each given by its offset and length. The replies keep their order.
    pub async fn read_each(ranges: Vec<(Self, u64, usize)>) -> Result<Vec<Vec<u8>>> {
        let read = |(reader, offset, length): (Self, u64, usize)| async move { reader.read(offset, length).await };
        let reads: Vec<_> = ranges.into_iter().map(read).collect();
        stream::iter(reads).buffered(PARALLEL_RANGES).try_collect().await
    }

    /// Streams `range` in pieces of up to [`PART_BYTES`], fetching several ahead.
    pub fn stream(self, range: Range<u64>) -> impl futures::Stream<Item = Result<Bytes>> + Send {
        let end = range.end.min(self.size());
        let reader = Arc::new(self);
        let reads = stream::iter((range.start..end).step_by(PART_BYTES)).map(move |offset| {
            let reader = reader.clone();
            async move { reader.read(offset, PART_BYTES.min((end - offset) as usize)).await.map(Bytes::from) }
        });
        reads.buffered(PARALLEL_PARTS)
    }

    /// Each part that overlaps `wanted`, with the overlap as a range within that part's blob or inline bytes.
    fn overlaps(&self, wanted: &Range<u64>) -> impl Iterator<Item = (&Part, Range<usize>)> {
        let first = self.ends.partition_point(|end| *end <= wanted.start);
        self.content.0[first..].iter().zip(&self.ends[first..]).map_while(|(part, end)| {
            let start = end - part.size();
            let from = wanted.start.max(start);
            let to = wanted.end.min(*end);
            let offset = part.place().map_or(0, |(_, offset)| offset as usize);
            let overlaps = start < wanted.end && !wanted.is_empty();
            overlaps.then(|| (part, offset + (from - start) as usize..offset + (to - start) as usize))
        })
    }

    async fn fetch<'a>(&self, part: &'a Part, range: Range<usize>) -> Result<(&'a Part, Range<usize>, Bytes)> {
        let bytes = match part {
            Part::Inline(bytes) => bytes.slice(range.clone()),
            Part::Stored(id, _) | Part::Range(id, ..) => {
                match self.folder.blobs.get_range(&self.folder.blob_name(*id), sealed_range(&range)).await {
                    Err(StoreError::NotFound(_)) => return Err(self.folder.damaged(*id, "does not exist")),
                    fetched => fetched?,
                }
            }
        };
        Ok((part, range, bytes))
    }
}
