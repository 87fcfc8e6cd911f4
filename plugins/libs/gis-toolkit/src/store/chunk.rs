//! Features in binary, as read tasks store them and later tasks fetch them.
//!
//! A chunk is a run of records, sorted along a Hilbert curve so that neighbours on the ground are neighbours in the
//! blob. Two indexes follow the records: an entry for each record, and a block for each few neighbours.
//! Large polygons come before the records, in [`sections`]. Each record is followed by the list of its sections, if any.

use std::io::Write;
use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast_slice};
use geometry::GeometryRef;
use gis_formats::Values;
use gis_input::Extent;
use taskbag_clipper::{Bounds, ShapeRef};
use taskbag_sdk::Rng;
use taskbag_sdk::prelude::*;

use super::corners::{Corners, area, round_outwards, to_bounds};
use super::number::push_bytes;
use super::record::encode_record;
use super::{curve, sections};

const FEATURES_PER_SAMPLE: u64 = 128;
/// One task can hold all the records of a chunk.
const MAX_CHUNK_FEATURES: usize = 1 << 17;
const MAX_CHUNK_BYTES: usize = 32 << 20;
const MAX_BLOCK_FEATURES: u32 = 128;
const MAX_BLOCK_BYTES: u32 = 64 << 10;
const MAX_BLOCK_VERTICES: u32 = 4_096;

/// A stored chunk.
#[derive(Clone, Serialize, Deserialize)]
pub struct Chunk {
    /// The sections, the records, then an [`Entry`] for each in the same order, and then the blocks.
    pub blob: Blob,
    records_start: u32,
    entries_start: u32,
    blocks_start: u32,
    size: u32,
    /// Holds the boxes of the entries.
    pub extent: Extent,
    /// Holds their rows.
    pub(crate) rows: Range<u32>,
}

/// The centre of one feature in about 128. Together they show a planner where features crowd.
pub type SamplePoint = [f32; 2];

/// What a planner knows of a feature.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    /// The place of its centre on the curve.
    pub key: curve::Key,
    /// The minimum x and y and the maximum x and y, rounded outwards.
    pub corners: Corners,
    /// How many features come before this one: in its span when stored, and in its file once a planner has it.
    pub row: u32,
    /// How many vertices it has.
    pub vertices: u32,
    /// How many of them are in sections, which can be fetched singly.
    pub sectioned_vertices: u32,
    /// How many sections it has.
    pub sections: u32,
    /// Where its record starts in the chunk.
    pub start: u32,
    /// Where its record ends.
    pub end: u32,
}

impl Entry {
    /// A box around the feature.
    pub fn bounds(&self) -> Bounds {
        to_bounds(self.corners)
    }

    pub(crate) fn set_bounds(&mut self, bounds: Bounds) {
        self.corners = round_outwards(bounds);
    }

    /// About how many of the vertices in its sections lie in `window`.
    #[inline]
    pub(crate) fn sectioned_vertices_in(&self, window: Bounds) -> u64 {
        if self.sections == 0 || !self.bounds().intersects(window) {
            return 0;
        }
        (f64::from(self.sectioned_vertices) * area(self.bounds().intersection(window)) / area(self.bounds())) as u64
    }

    /// See [`size_order`].
    pub fn size_order(&self) -> (u64, u32) {
        (box_size(self.corners), self.row)
    }
}

/// Some records that follow one another. A task can afford to know every block of a layer, but not every entry.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    /// That of its first record.
    pub key: curve::Key,
    corners: Corners,
    pub features: u32,
    pub vertices: u32,
    pub start: u32,
    pub end: u32,
}

impl Block {
    pub fn bounds(&self) -> Bounds {
        to_bounds(self.corners)
    }

    fn has_room(&self) -> bool {
        self.features < MAX_BLOCK_FEATURES
            && self.vertices < MAX_BLOCK_VERTICES
            && self.end - self.start < MAX_BLOCK_BYTES
    }

    fn add(&mut self, entry: &Entry) {
        let ([left, bottom, right, top], other) = (self.corners, entry.corners);
        self.corners = [left.min(other[0]), bottom.min(other[1]), right.max(other[2]), top.max(other[3])];
        self.features += 1;
        self.vertices += entry.vertices;
        self.end = entry.end;
    }
}

/// Orders features by the size of their boxes, and then by row. It is the same for a feature and for its [`Entry`].
pub fn size_order(bounds: Bounds, row: u32) -> (u64, u32) {
    (box_size(round_outwards(bounds)), row)
}

/// The bits of a positive number sort as the number does.
fn box_size(corners: Corners) -> u64 {
    area(to_bounds(corners)).to_bits()
}

/// Collects features in the order of their file.
#[derive(Default)]
pub struct ChunkBuilder {
    sections: Vec<u8>,
    records: Vec<u8>,
    entries: Vec<Entry>,
}

impl ChunkBuilder {
    /// Records are seldom larger than the `bytes` of text that they come from, and unused capacity costs nothing.
    pub fn with_capacity(bytes: u64) -> Self {
        Self { records: Vec::with_capacity(bytes.min(MAX_CHUNK_BYTES as u64) as usize), ..Self::default() }
    }

    /// Adds a feature, whose box is `bounds`.
    pub fn push(&mut self, row: u32, id: &str, geometry: GeometryRef<'_>, bounds: Bounds, values: &Values) {
        let start = self.records.len() as u32;
        let sections = sections::store(geometry.polygons, &mut self.sections);
        let rest =
            if sections.is_empty() { geometry } else { GeometryRef { polygons: ShapeRef::default(), ..geometry } };
        encode_record(row, id, rest, values, &mut self.records);
        push_bytes(cast_slice(&sections), &mut self.records);
        self.entries.push(Entry {
            key: curve::key(bounds.center()),
            corners: round_outwards(bounds),
            row,
            vertices: geometry.vertex_count() as u32,
            sectioned_vertices: (geometry.vertex_count() - rest.vertex_count()) as u32,
            sections: sections.len() as u32,
            start,
            end: self.records.len() as u32,
        });
    }

    pub(crate) fn is_full(&self) -> bool {
        self.entries.len() >= MAX_CHUNK_FEATURES || self.sections.len() + self.records.len() >= MAX_CHUNK_BYTES
    }

    /// Features are picked by their position alone, so the sample does not depend on where the file was cut.
    pub fn samples(&self) -> Vec<SamplePoint> {
        let is_picked =
            |entry: &&Entry| entry.vertices > 0 && Rng::with_seed(entry.key[1]).u64(..FEATURES_PER_SAMPLE) == 0;
        self.entries.iter().filter(is_picked).map(|entry| entry.bounds().center().map(|at| at as f32)).collect()
    }

    /// Sorts and stores the features.
    pub fn finish(mut self) -> Result<Chunk> {
        let rows =
            self.entries.first().map_or(0, |first| first.row)..self.entries.last().map_or(0, |last| last.row + 1);
        self.entries.sort_unstable_by_key(|entry| (entry.key, entry.row));
        let (mut records, mut blocks) = (Writer::new(), Vec::<Block>::new());
        records.write_all(&self.sections)?;
        let records_start = records.written() as u32;
        for entry in &mut self.entries {
            let record = &self.records[entry.start as usize..entry.end as usize];
            entry.start = records.written() as u32;
            records.write_all(record)?;
            entry.end = records.written() as u32;
            let Entry { key, corners, vertices, start, end, .. } = *entry;
            match blocks.last_mut() {
                Some(block) if block.has_room() => block.add(entry),
                _ => blocks.push(Block { key, corners, features: 1, vertices, start, end }),
            }
        }
        let extent = blocks.iter().map(Block::bounds).fold(Bounds::EMPTY, Bounds::union).into();
        let entries_start = records.written() as u32;
        records.write_all(cast_slice(&self.entries))?;
        let blocks_start = records.written() as u32;
        records.write_all(cast_slice(&blocks))?;
        let size = records.written() as u32;
        Ok(Chunk { blob: records.finish(), records_start, entries_start, blocks_start, size, extent, rows })
    }
}

impl Chunk {
    /// Fetches the entry of each record.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let [start, end] = self.entry_range();
        Ok(bytemuck::pod_collect_to_vec(&self.blob.open()?.read_range(start.into()..end.into())?))
    }

    /// Fetches the blocks of each of `chunks`.
    pub(super) fn blocks_of<'a>(chunks: impl Iterator<Item = &'a Self>) -> impl Iterator<Item = Result<Vec<Block>>> {
        let wanted = chunks.map(|chunk| (&chunk.blob, chunk.blocks_start.into()..chunk.size.into()));
        Blob::read_ranges(wanted).map(|bytes| Ok(bytemuck::pod_collect_to_vec(&bytes?)))
    }

    /// The size of its blob.
    pub(super) fn size(&self) -> u64 {
        self.size.into()
    }

    /// Where its records start and end.
    pub(super) fn records(&self) -> [u32; 2] {
        [self.records_start, self.entries_start]
    }

    /// Where its entries start and end.
    pub(super) fn entry_range(&self) -> [u32; 2] {
        [self.entries_start, self.blocks_start]
    }

    /// The same for the entries of each of its `blocks` that meets `window`.
    pub(super) fn entry_ranges_near(&self, blocks: &[Block], window: Bounds) -> Vec<[u32; 2]> {
        let (mut ranges, mut start) = (Vec::new(), self.entries_start);
        for block in blocks {
            let end = start + block.features * size_of::<Entry>() as u32;
            ranges.extend(block.bounds().intersects(window).then_some([start, end]));
            start = end;
        }
        ranges
    }
}

#[cfg(test)]
mod tests {
    use taskbag_clipper::Shape;

    use super::*;
    use crate::store::Record;

    #[test]
    fn records_come_back_whole_and_inside_their_boxes_and_blocks() {
        let triangle = |x: f64| [[x, 0.1], [x + 0.7, 0.1], [x, 0.9]];
        let shape = |x: f64| Shape::from_polygons([vec![triangle(x); 2], vec![triangle(x + 1.0)]]);
        let shapes: Vec<_> = (0..300).map(|index| shape(9e6 - 4e4 * f64::from(index) + 0.1)).collect();
        let mut builder = ChunkBuilder::default();
        for (shape, row) in shapes.iter().zip(0..) {
            builder.push(row, "", shape.view().into(), shape.bounds(), &Values::default());
        }
        let chunk = builder.finish().unwrap();
        let (records, entries) = (chunk.blob.read().unwrap(), chunk.entries().unwrap());
        let blocks = Chunk::blocks_of([&chunk].into_iter()).next().unwrap().unwrap();
        assert!(entries.len() == 300 && entries.is_sorted_by_key(|entry| entry.key) && chunk.rows == (0..300));
        for entry in entries {
            let mut bytes = &records[entry.start as usize..entry.end as usize];
            let Record { row, geometry, .. } = Record::decode(&mut bytes, &Some).unwrap();
            assert_eq!((&geometry.polygons, bytes), (&shapes[row as usize], &[0][..]));
            let block = blocks.iter().find(|block| (block.start..block.end).contains(&entry.start)).unwrap();
            assert!(entry.bounds().contains(geometry.bounds()) && block.bounds().contains(entry.bounds()));
        }
    }
}
