//! Where each feature of a layer is stored.

use std::ops::Range;

use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

use super::chunk::{Block, Chunk, Entry};
use super::ranges::FetchedRanges;
use super::selection::{ChunkSelection, Selection};

/// A chunk with fewer bytes of entries has them all fetched, since asking its blocks first would cost another request.
const MAX_WHOLE_INDEX_BYTES: u32 = 96 << 10;

/// All a layer's chunks.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Catalog(pub(super) Vec<LayerChunk>);

/// A chunk as part of its layer.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LayerChunk {
    pub chunk: Chunk,
    rows_before: u32,
    pub fields: Vec<usize>,
}

impl LayerChunk {
    fn rows(&self) -> Range<u32> {
        self.rows_before + self.chunk.rows.start..self.rows_before + self.chunk.rows.end
    }

    /// `records` has the start and end of some records, in rising order.
    fn select(&self, records: impl Iterator<Item = [u32; 2]>) -> ChunkSelection {
        let mut runs: Vec<[u32; 2]> = Vec::new();
        for [start, end] in records {
            match runs.last_mut() {
                Some([_, last_end]) if *last_end == start => *last_end = end,
                _ => runs.push([start, end]),
            }
        }
        let (records, fields) = (self.chunk.blob.clone(), self.fields.clone());
        ChunkSelection { records, rows_before: self.rows_before, fields, runs }
    }
}

/// The entries of some of a layer's features.
pub struct Index<'a> {
    /// One chunk after another.
    pub entries: Vec<Entry>,
    /// Each of those chunks, and where its entries end.
    chunks: Vec<(&'a LayerChunk, usize)>,
}

/// A block, and the index of its chunk.
#[derive(Clone, Copy)]
pub struct StoredBlock {
    pub block: Block,
    chunk: usize,
}

impl Catalog {
    /// Adds the layer's next chunk. `fields` has the layer's number for each field of the chunk.
    pub fn push(&mut self, chunk: Chunk, rows_before: u32, fields: Vec<usize>) {
        if !chunk.rows.is_empty() {
            self.0.push(LayerChunk { chunk, rows_before, fields });
        }
    }

    /// Every feature.
    pub fn all(&self) -> Selection {
        Selection(self.0.iter().map(|stored| stored.select([stored.chunk.records()].into_iter())).collect())
    }

    /// Fetches the entries whose boxes meet `window` and pass `is_wanted`.
    pub fn index(&self, window: Bounds, is_wanted: impl Fn(Bounds) -> bool) -> Result<Index<'_>> {
        let near = Vec::from_iter(self.0.iter().filter(|stored| stored.chunk.extent.bounds().intersects(window)));
        let ranges = entry_ranges(&near, window)?;
        let wanted = near.iter().zip(&ranges).map(|(stored, ranges)| (&stored.chunk.blob, &ranges[..]));
        let (mut entries, mut chunks) = (Vec::new(), Vec::new());
        for ((&stored, ranges), fetched) in near.iter().zip(&ranges).zip(FetchedRanges::fetch_each(wanted)) {
            let fetched = fetched?;
            for bytes in ranges.iter().flat_map(|&range| fetched.get(range).chunks(size_of::<Entry>())) {
                let entry: Entry = bytemuck::pod_read_unaligned(bytes);
                if entry.vertices > 0 && entry.bounds().intersects(window) && is_wanted(entry.bounds()) {
                    entries.push(Entry { row: entry.row + stored.rows_before, ..entry });
                }
            }
            chunks.push((stored, entries.len()));
        }
        Ok(Index { entries, chunks })
    }

    /// The first row of each chunk.
    pub(crate) fn first_rows(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|stored| stored.rows().start)
    }

    /// The features with these rows.
    pub(crate) fn select_rows(&self, rows: Range<u32>) -> Result<Selection> {
        let mut selection = Selection::default();
        for stored in self.0.iter().filter(|stored| stored.rows().start < rows.end && rows.start < stored.rows().end) {
            let entries = stored.chunk.entries()?;
            let wanted = entries.iter().filter(|entry| rows.contains(&(stored.rows_before + entry.row)));
            selection.0.push(stored.select(wanted.map(|entry| [entry.start, entry.end])));
        }
        Ok(selection)
    }

    /// Fetches every block.
    pub(crate) fn blocks(&self) -> Result<Vec<StoredBlock>> {
        let mut blocks = Vec::new();
        for (chunk, own) in Chunk::blocks_of(self.0.iter().map(|stored| &stored.chunk)).enumerate() {
            blocks.extend(own?.into_iter().map(|block| StoredBlock { block, chunk }));
        }
        Ok(blocks)
    }

    /// The features of these blocks.
    pub(crate) fn select_blocks(&self, mut blocks: Vec<StoredBlock>) -> Selection {
        blocks.sort_unstable_by_key(|stored| (stored.chunk, stored.block.start));
        let select = |own: &[StoredBlock]| {
            self.0[own[0].chunk].select(own.iter().map(|stored| [stored.block.start, stored.block.end]))
        };
        Selection(blocks.chunk_by(|a, b| a.chunk == b.chunk).map(select).collect())
    }
}

/// For each chunk, where the entries lie that may meet `window`.
fn entry_ranges(chunks: &[&LayerChunk], window: Bounds) -> Result<Vec<Vec<[u32; 2]>>> {
    let mut ranges = Vec::from_iter(chunks.iter().map(|stored| vec![stored.chunk.entry_range()]));
    let is_worth_narrowing = |&place: &usize| {
        let (chunk, [start, end]) = (&chunks[place].chunk, ranges[place][0]);
        end - start > MAX_WHOLE_INDEX_BYTES && !window.contains(chunk.extent.bounds())
    };
    let places = Vec::from_iter((0..chunks.len()).filter(is_worth_narrowing));
    for (&place, blocks) in places.iter().zip(Chunk::blocks_of(places.iter().map(|&place| &chunks[place].chunk))) {
        ranges[place] = chunks[place].chunk.entry_ranges_near(&blocks?, window);
    }
    Ok(ranges)
}

impl Index<'_> {
    /// The box around the entries.
    pub fn bounds(&self) -> Bounds {
        self.entries.iter().map(Entry::bounds).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Says where the features with these entries are stored.
    pub fn select(&self, mut indices: Vec<usize>) -> Selection {
        indices.sort_unstable();
        let (mut rest, entries) = (&indices[..], &self.entries);
        let selections = self.chunks.iter().filter_map(|(stored, end)| {
            let own = rest.split_off(..rest.partition_point(|index| index < end)).filter(|own| !own.is_empty())?;
            Some(stored.select(own.iter().map(|&index| [entries[index].start, entries[index].end])))
        });
        Selection(selections.collect())
    }
}
