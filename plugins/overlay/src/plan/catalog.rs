//! Where each feature of a layer is stored.

use std::ops::Range;

use gis_formats::Field;
use taskbag_sdk::prelude::*;

use crate::chunk::Entry;
use crate::read::{Census, Layer, Read};

/// The planner holds 48 bytes and a box in a tree for each feature, in a memory of 32-bit addresses.
const MOST_FEATURES: u32 = 20_000_000;

/// The indices of all a layer's chunks.
pub struct Catalog {
    pub fields: Vec<Field>,
    pub census: Census,
    /// One chunk after another.
    pub entries: Vec<Entry>,
    /// Each chunk with nothing selected, and where its entries end.
    chunks: Vec<(Extract, usize)>,
}

/// Some features of a layer.
pub type Selection = Vec<Extract>;

/// Some features of one chunk.
#[derive(Clone, Serialize, Deserialize)]
pub struct Extract {
    pub records: Blob,
    pub rows_before: u32,
    /// For each field as the chunk numbers them, its number in the layer.
    pub fields: Vec<usize>,
    /// The start and end of each run of whole records, in rising order.
    pub runs: Vec<[u32; 2]>,
}

impl Catalog {
    /// Takes the layer's own reads from the front of `reads`.
    pub fn settle(layer: &Layer, reads: impl Iterator<Item = Result<Read>>) -> Result<Self> {
        let source = &layer.source;
        let (contents, kept) = source.settle(reads.take(source.spans()?.0.len()), |span| layer.read(span))?;
        let features: u64 = kept.iter().map(|(_, census)| u64::from(census.read)).sum();
        let name = source.name();
        ensure!(features <= MOST_FEATURES.into(), "{name} has over {MOST_FEATURES} features: split it by region");

        let (mut whole, mut entries, mut chunks) = (Census::default(), Vec::with_capacity(features as _), Vec::new());
        for ((chunk, census), fields) in kept.into_iter().zip(contents.columns) {
            let rows_before = whole.read;
            entries.extend(chunk.entries()?.into_iter().map(|entry| Entry { row: entry.row + rows_before, ..entry }));
            chunks.push((Extract { records: chunk.records, rows_before, fields, runs: Vec::new() }, entries.len()));
            whole.append(census);
        }
        Ok(Self { fields: contents.fields, census: whole, entries, chunks })
    }

    /// Says where the features with these entries are stored.
    pub fn select(&self, mut indices: Vec<usize>) -> Selection {
        indices.sort_unstable();
        let mut rest = &indices[..];
        let extracts = self.chunks.iter().filter_map(|(chunk, end)| {
            let own = rest.split_off(..rest.partition_point(|index| index < end)).filter(|own| !own.is_empty())?;
            let runs = own.chunk_by(|a, b| a + 1 == *b).map(|run| self.bytes(run[0]..run[run.len() - 1] + 1));
            Some(Extract { runs: runs.collect(), ..chunk.clone() })
        });
        extracts.collect()
    }

    fn bytes(&self, run: Range<usize>) -> [u32; 2] {
        [self.entries[run.start].start, self.entries[run.end - 1].end]
    }
}
