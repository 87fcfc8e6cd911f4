//! Reads the records of one block. The `.shx` gives the offset of every record.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use crs::Crs;
use serde::{Deserialize, Serialize};

use super::layout::{ENTRY_BYTES, HEADER_BYTES};
use super::part::Part;
use super::{dbf, record};
use crate::error::{COPY_AGAIN, ReadError, feature_too_large};
use crate::files::Files;
use crate::limits;
use crate::model::feature::Skip;
use crate::model::field::Field;
use crate::read::companion::read_companion_text;
use crate::read::indexed::{Block, Emit, IndexedHeader};
use crate::read::sink::Sink;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    records: u64,
    /// The mean size of a record with its row.
    record_bytes: u64,
    shp_bytes: u64,
    crs: Option<Crs>,
    table: Option<dbf::Table>,
}

impl Header {
    pub fn read(files: &dyn Files, size: u64, warnings: &mut BTreeSet<String>) -> Result<Self, ReadError> {
        let mut index = Part::companion(files, "shx")?;
        let index_bytes = index.size()?;
        let records = index_bytes.saturating_sub(HEADER_BYTES) / ENTRY_BYTES;
        let mut header = [0; HEADER_BYTES as usize];
        index.read(0, &mut header)?;
        if words_at(&header, 24) > index_bytes {
            return Err(ReadError::new(format!("its .shx ends early; {COPY_AGAIN}")));
        }
        if size < HEADER_BYTES.max(records) {
            return Err(ReadError::new(format!("its .shp ends early; {COPY_AGAIN}")));
        }
        let table = dbf::Table::read(files, records, warnings)?;
        let label = read_companion_text(files, "prj")?.filter(|text| !text.trim().is_empty());
        let crs = label.map(|text| Crs::parse(&text));
        let record_bytes = size / records.max(1) + table.as_ref().map_or(0, dbf::Table::row_bytes);
        Ok(Self { records, record_bytes, shp_bytes: size, crs, table })
    }
}

/// Reads a big-endian count of 16-bit words, and returns it in bytes.
fn words_at(bytes: &[u8], at: usize) -> u64 {
    2 * bytes[at..at + 4].iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

impl IndexedHeader for Header {
    fn crs(&self) -> Option<Crs> {
        self.crs.clone()
    }

    fn fields(&self) -> Vec<Field> {
        self.table.as_ref().map(dbf::Table::fields).unwrap_or_default()
    }

    /// A cell is text, which need not fit its column's type.
    fn has_exact_fields(&self) -> bool {
        false
    }

    fn sampled_places(&self) -> u64 {
        256
    }

    fn blocks(&self, _: &dyn Files, bytes: u64) -> Result<Vec<Block>, ReadError> {
        let count = (self.records * self.record_bytes).div_ceil(bytes).min(self.records);
        let block = |index| {
            let range = index * self.records / count..(index + 1) * self.records / count;
            let features = range.end - range.start;
            Block { range, bytes: features * self.record_bytes, features, is_count_exact: true, bounds: None }
        };
        Ok((0..count).map(block).collect())
    }

    fn read(&self, files: &dyn Files, range: Range<u64>, sink: &mut Sink<'_>, emit: Emit<'_>) -> Result<(), ReadError> {
        let mut reader = RecordReader {
            shapes: Part::new(files.open()?, "shp"),
            shp_bytes: self.shp_bytes,
            index: Part::companion(files, "shx")?,
            rows: self.table.as_ref().map(|table| table.rows(files)).transpose()?,
            content: Vec::new(),
        };
        for record in range {
            reader.read(record, sink).map_err(|error| error.in_feature(record))?;
            if emit(sink).is_break() {
                break;
            }
        }
        Ok(())
    }
}

struct RecordReader<'a> {
    shapes: Part<'a>,
    shp_bytes: u64,
    index: Part<'a>,
    rows: Option<dbf::Rows<'a>>,
    content: Vec<u8>,
}

impl RecordReader<'_> {
    fn read(&mut self, record: u64, sink: &mut Sink<'_>) -> Result<(), ReadError> {
        // GDAL and ArcGIS number features from zero. Writing to a string cannot fail.
        let _ = write!(sink.feature.id, "{record}");
        if let Some(rows) = &mut self.rows
            && !rows.load(record)?
        {
            sink.feature.skipped = Some(Skip::Deleted);
            return Ok(());
        }
        let mut entry = [0; ENTRY_BYTES as usize];
        self.index.read(HEADER_BYTES + record * ENTRY_BYTES, &mut entry)?;
        let (offset, length) = (words_at(&entry, 0) + ENTRY_BYTES, words_at(&entry, 4));
        if offset + length > self.shp_bytes {
            return Err(ReadError::new(format!("its .shp ends early; {COPY_AGAIN}")));
        }
        if length > limits::MAX_FEATURE_BYTES as u64 {
            return Err(feature_too_large());
        }
        self.content.resize(length as usize, 0);
        self.shapes.read(offset, &mut self.content)?;
        if record::read(&self.content, &mut sink.feature.geometry)? {
            sink.warn_about_measures();
        }
        self.rows.as_mut().map_or(Ok(()), |rows| rows.push_values(sink))
    }
}
