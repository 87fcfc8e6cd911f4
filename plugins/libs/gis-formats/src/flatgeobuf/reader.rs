//! Reads the header, finds places where features start, and reads the features between them.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use crs::Crs;
use flatgeobuf::{ColumnType, GeometryType as FgbType};
use serde::{Deserialize, Serialize};

use super::features::{Buffers, MAGIC, as_feature, as_header, damaged};
use super::index::{NODE_BYTES, Node, upper_node_count};
use super::{properties, shapes};
use crate::error::{COPY_AGAIN, ReadError};
use crate::files::{Files, read_at};
use crate::model::field::Field;
use crate::read::indexed::{Block, Emit, IndexedHeader};
use crate::read::sink::Sink;

/// A file has this many marks, or more if they would otherwise be further apart than [`MAX_MARK_BYTES`].
const MARKS: u64 = 64;
const MAX_MARK_BYTES: u64 = 4 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    geometry_type: u8,
    /// Each with the number of its type.
    columns: Vec<(Field, u8)>,
    has_exact_fields: bool,
    has_measures: bool,
    crs: Option<Crs>,
    /// The first is at the first feature, and the last at the end of the file.
    marks: Vec<Mark>,
}

/// A place between two features.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Mark {
    offset: u64,
    features_before: u64,
}

impl Header {
    pub fn read(files: &dyn Files, size: u64) -> Result<Self, ReadError> {
        let mut buffers = Buffers::new(files.open()?, MAGIC.len() as u64..size)?;
        let buffer = buffers.take()?.to_vec();
        let header = as_header(&buffer)?;
        let (mut columns, mut names, mut has_exact_fields) = (Vec::new(), BTreeSet::new(), true);
        for column in header.columns().into_iter().flatten() {
            let known = properties::kind_of(column.type_()).filter(|_| names.insert(column.name()));
            let (kind, is_exact) =
                known.ok_or_else(|| damaged("a column has no known type, or the name of another"))?;
            has_exact_fields &= is_exact;
            columns.push((Field::new(column.name(), kind), column.type_().0));
        }
        // A count of 0 may mean that it is not known.
        let marks = match (header.features_count(), header.index_node_size()) {
            (count @ 0, _) | (count, 0) => marks_by_walking(buffers, count)?,
            (_, 1) => return Err(damaged("its index has nodes of one entry")),
            (count, node_size) => marks_from_index(files, buffers.rest, count, node_size)?,
        };
        Ok(Self {
            geometry_type: header.geometry_type().0,
            columns,
            has_exact_fields,
            has_measures: header.has_m() || header.has_t() || header.has_tm(),
            crs: header.crs().and_then(system),
            marks,
        })
    }

    fn read_feature(&self, buffer: &[u8], sink: &mut Sink<'_>, seen: &mut [bool]) -> Result<(), ReadError> {
        let feature = as_feature(buffer)?;
        if feature.columns().is_some_and(|own| !own.is_empty()) {
            return Err(ReadError::new("it has columns of its own; write the file with one set of columns"));
        }
        if let Some(stored) = feature.geometry() {
            shapes::read(stored, FgbType(self.geometry_type), &mut sink.feature.geometry)?;
        }
        let bad_value = || damaged("its values do not fit the columns");
        let (mut bytes, mut text) = (feature.properties().map_or(&[][..], |bytes| bytes.bytes()), String::new());
        seen.fill(false);
        // Some writers leave a byte of padding at the end.
        while let Some(index) = properties::take_index(&mut bytes) {
            let (_, column) = self.columns.get(index).filter(|_| !seen[index]).ok_or_else(bad_value)?;
            seen[index] = true;
            sink.push(index, properties::take_value(&mut bytes, ColumnType(*column), &mut text).ok_or_else(bad_value)?);
        }
        Ok(())
    }
}

impl IndexedHeader for Header {
    fn crs(&self) -> Option<Crs> {
        self.crs.clone()
    }

    fn fields(&self) -> Vec<Field> {
        self.columns.iter().map(|(field, _)| field.clone()).collect()
    }

    fn has_exact_fields(&self) -> bool {
        self.has_exact_fields
    }

    /// A block's range is of indices of marks.
    fn blocks(&self, _files: &dyn Files, bytes: u64) -> Result<Vec<Block>, ReadError> {
        let (mut blocks, mut start) = (Vec::new(), 0);
        for (end, mark) in self.marks.iter().enumerate().skip(1) {
            let first = self.marks[start];
            if mark.offset - first.offset >= bytes || end + 1 == self.marks.len() {
                let (bytes, features) = (mark.offset - first.offset, mark.features_before - first.features_before);
                blocks.push(Block {
                    range: start as u64..end as u64,
                    bytes,
                    features,
                    is_count_exact: true,
                    bounds: None,
                });
                start = end;
            }
        }
        Ok(blocks)
    }

    fn read(&self, files: &dyn Files, range: Range<u64>, sink: &mut Sink<'_>, emit: Emit<'_>) -> Result<(), ReadError> {
        let marks = &self.marks[range.start as usize..=range.end as usize];
        let mut buffers = Buffers::new(files.open()?, marks[0].offset..marks[0].offset)?;
        if self.has_measures {
            sink.warn_about_measures();
        }
        let mut seen = vec![false; self.columns.len()];
        for (first, next) in marks.iter().zip(&marks[1..]) {
            buffers.rest.end = next.offset;
            for number in first.features_before + 1..=next.features_before {
                _ = write!(sink.feature.id, "{number}");
                let read = buffers.take().and_then(|buffer| self.read_feature(buffer, sink, &mut seen));
                read.map_err(|error| error.in_feature(number))?;
                if emit(sink).is_break() {
                    return Ok(());
                }
            }
            if !buffers.rest.is_empty() {
                return Err(damaged("its features do not match its index"));
            }
        }
        Ok(())
    }
}

fn system(stored: flatgeobuf::Crs<'_>) -> Option<Crs> {
    let organization = stored.org().unwrap_or("EPSG");
    let code = (stored.code() > 0).then(|| stored.code().to_string()).or(stored.code_string().map(str::to_owned));
    let coded = code.map(|code| Crs::parse(&format!("{organization}:{code}")));
    let mut candidates = Vec::from_iter(coded.into_iter().chain(stored.wkt().map(Crs::parse)));
    candidates.extend(stored.name().filter(|_| candidates.is_empty()).map(Crs::parse));
    candidates.iter().find(|crs| crs.is_known()).or(candidates.first()).cloned()
}

fn mark_bytes(features: &Range<u64>) -> u64 {
    ((features.end - features.start) / MARKS).clamp(1, MAX_MARK_BYTES)
}

/// Without an index, only the length of each feature tells where the next one starts. Nothing else is decoded.
fn marks_by_walking(mut buffers: Buffers<'_>, declared_count: u64) -> Result<Vec<Mark>, ReadError> {
    let step = mark_bytes(&buffers.rest);
    let mut last = Mark { offset: buffers.rest.start, features_before: 0 };
    let (mut marks, mut count) = (vec![last], 0);
    while !buffers.rest.is_empty() {
        count += 1;
        buffers.skip().map_err(|error| error.in_feature(count))?;
        if buffers.rest.start - last.offset >= step || buffers.rest.is_empty() {
            last = Mark { offset: buffers.rest.start, features_before: count };
            marks.push(last);
        }
    }
    if declared_count != 0 && count != declared_count {
        return Err(ReadError::new(format!("it has {count} of its {declared_count} features; {COPY_AGAIN}")));
    }
    Ok(marks)
}

/// `rest` is the part of the file after the header.
fn marks_from_index(files: &dyn Files, rest: Range<u64>, count: u64, node_size: u16) -> Result<Vec<Mark>, ReadError> {
    let ends_early = || ReadError::new(format!("it ends before the last of its {count} features; {COPY_AGAIN}"));
    let room = (rest.end - rest.start) / NODE_BYTES as u64;
    if count > room || count + upper_node_count(count, node_size) > room {
        return Err(ends_early());
    }
    let leaves = rest.start + upper_node_count(count, node_size) * NODE_BYTES as u64;
    let features = leaves + count * NODE_BYTES as u64..rest.end;
    let step = count.div_ceil((features.end - features.start) / mark_bytes(&features) + 1);
    let mut source = files.open()?;
    let mut marks = vec![Mark { offset: features.start, features_before: 0 }];
    for features_before in (1..count.div_ceil(step)).map(|index| index * step) {
        let leaf = read_at(&mut source, leaves + features_before * NODE_BYTES as u64, NODE_BYTES)?;
        let offset = Node::from_bytes(leaf.first_chunk().ok_or_else(ends_early)?).offset.saturating_add(features.start);
        if offset >= features.end {
            return Err(ends_early());
        }
        marks.push(Mark { offset, features_before });
    }
    marks.push(Mark { offset: features.end, features_before: count });
    if !marks.is_sorted_by_key(|mark| mark.offset) {
        return Err(damaged("its index is not in the order of its features"));
    }
    Ok(marks)
}
