//! Some stored features, and how a task fetches them.

use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

use super::number::take_bytes;
use super::ranges::FetchedRanges;
use super::record::Record;
use super::sections::{self, Section};

/// Some features of a layer.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Selection(pub(super) Vec<ChunkSelection>);

/// Some features of one chunk.
#[derive(Clone, Serialize, Deserialize)]
pub struct ChunkSelection {
    pub records: Blob,
    pub rows_before: u32,
    /// For each field as the chunk numbers them, its number in the layer.
    pub fields: Vec<usize>,
    /// The start and end of each run of whole records, in rising order.
    pub runs: Vec<[u32; 2]>,
}

impl Selection {
    /// Fetches the features, in the order of their file.
    pub fn fetch(&self) -> Result<Vec<Record>> {
        let mut records = self.fetch_unsorted(&Some)?;
        records.sort_by_cached_key(|record| record.row);
        Ok(records)
    }

    /// Fetches the features in the order in which they are stored, where neighbours follow one another. `column` gives
    /// each field's values their new index, or `None` to leave them out.
    pub fn fetch_unsorted(&self, column: &dyn Fn(usize) -> Option<usize>) -> Result<Vec<Record>> {
        self.fetch_near(None, column)
    }

    /// As [`fetch_unsorted`](Self::fetch_unsorted). With a `window`, large polygons are right only within it, and have no
    /// heights.
    pub fn fetch_near(&self, window: Option<Bounds>, column: &dyn Fn(usize) -> Option<usize>) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        let wanted = self.0.iter().map(|selected| (&selected.records, &selected.runs[..]));
        for (selected, fetched) in self.0.iter().zip(FetchedRanges::fetch_each(wanted)) {
            let columns: Vec<_> = selected.fields.iter().map(|&field| column(field)).collect();
            let fetched = fetched?;
            for &run in &selected.runs {
                let mut bytes = fetched.get(run);
                while !bytes.is_empty() {
                    let mut record = Record::decode(&mut bytes, &|field| columns[field])?;
                    record.row += selected.rows_before;
                    let sections = take_bytes(&mut bytes).context("a stored feature is damaged")?;
                    if !sections.is_empty() {
                        add_polygons(&mut record, &selected.records, &bytemuck::pod_collect_to_vec(sections), window)?;
                    }
                    records.push(record);
                }
            }
        }
        Ok(records)
    }
}

fn add_polygons(record: &mut Record, chunk: &Blob, sections: &[Section], window: Option<Bounds>) -> Result<()> {
    record.geometry.polygons = match window {
        None => sections::fetch(chunk, sections)?,
        Some(window) => {
            record.geometry.heights = Default::default();
            sections::fetch_near(chunk, sections, window)?
        }
    };
    Ok(())
}
