//! Reads ranges of rows as features. A range may start and end within a row group.

use std::collections::BTreeSet;
use std::ops::{ControlFlow, Range};

use crs::{AxisOrder, Crs};
use parquet::file::metadata::RowGroupMetaData;
use serde::{Deserialize, Serialize};

use super::assemble::Columns;
use super::covering::Covering;
use super::footer;
use super::layout::{GeometryColumn, Layout};
use super::pages::Cursor;
use super::pieces::{self, is_repeated};
use super::scalar::Scalar;
use super::tree::Node;
use crate::error::ReadError;
use crate::files::{Files, Source};
use crate::model::field::Field;
use crate::model::value::Value;
use crate::read::indexed::{Block, Emit, IndexedHeader};
use crate::read::options::ReadOptions;
use crate::read::sink::Sink;
use crate::wkb::WkbReader;

/// The footer can be large, so each task reads it again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    geometry_column: Option<String>,
    fields: Vec<Field>,
    has_exact_fields: bool,
    crs: Option<Crs>,
    /// There is none if the boxes would not hold the features as they are read.
    covering: Option<Covering>,
}

impl Header {
    pub fn read(files: &dyn Files, options: &ReadOptions, warnings: &mut BTreeSet<String>) -> Result<Self, ReadError> {
        let geometry_column = options.geometry_property.clone();
        let layout = Layout::new(footer::read(&mut files.open()?)?.file_metadata(), geometry_column.as_deref())?;
        if layout.is_spherical {
            warnings
                .insert("its edges are great circles, and are read as straight lines between their ends".to_owned());
        }
        let has_true_boxes = !layout.is_spherical && options.axis_order != Some(AxisOrder::NorthEast);
        Ok(Self {
            geometry_column,
            fields: layout.fields.iter().map(Node::to_field).collect(),
            has_exact_fields: layout.fields.iter().filter_map(Node::as_scalar).all(Scalar::is_exact),
            crs: layout.crs,
            covering: layout.covering.filter(|_| has_true_boxes),
        })
    }
}

impl IndexedHeader for Header {
    fn crs(&self) -> Option<Crs> {
        self.crs.clone()
    }

    fn fields(&self) -> Vec<Field> {
        self.fields.clone()
    }

    fn has_exact_fields(&self) -> bool {
        self.has_exact_fields
    }

    /// Small row groups are joined, and a large one is cut evenly.
    fn blocks(&self, files: &dyn Files, bytes: u64) -> Result<Vec<Block>, ReadError> {
        let sides = self.covering.as_ref().map_or(&[][..], |covering| &covering.0);
        let footer = footer::read_with_statistics(&mut files.open()?, sides)?;
        let columns = Layout::new(footer.file_metadata(), self.geometry_column.as_deref())?.columns();
        let mut blocks: Vec<Block> = Vec::new();
        let mut start = 0;
        for group in footer.row_groups().iter().filter(|group| group.num_rows() > 0) {
            let rows = group.num_rows().cast_unsigned();
            let (pieces, group_bytes) = pieces::cut(group, &columns, bytes);
            let bounds = self.covering.and_then(|covering| covering.bounds(group));
            for piece in 0..pieces {
                let features = rows / pieces + u64::from(piece < rows % pieces);
                let (range, own_bytes) = (start..start + features, group_bytes / pieces);
                start = range.end;
                match blocks.last_mut() {
                    Some(last) if last.bytes.saturating_add(own_bytes) <= bytes => {
                        last.range.end = range.end;
                        last.bytes += own_bytes;
                        last.features += features;
                        last.bounds = last.bounds.zip(bounds).map(|(earlier, own)| earlier.union(own));
                    }
                    _ => blocks.push(Block { range, bytes: own_bytes, features, is_count_exact: true, bounds }),
                }
            }
        }
        Ok(blocks)
    }

    fn read(&self, files: &dyn Files, range: Range<u64>, sink: &mut Sink<'_>, emit: Emit<'_>) -> Result<(), ReadError> {
        let mut source = files.open()?;
        let footer = footer::read(&mut source)?;
        let layout = Layout::new(footer.file_metadata(), self.geometry_column.as_deref())?;
        let mut reader = RowReader { layout, wkb: WkbReader::default(), text: String::new() };
        let mut first_row = 0;
        for group in footer.row_groups() {
            let end = first_row + group.num_rows().cast_unsigned();
            let rows = range.start.max(first_row)..range.end.min(end);
            if !rows.is_empty() && reader.read_group(&mut source, group, first_row, rows, sink, emit)?.is_break() {
                break;
            }
            first_row = end;
        }
        if reader.wkb.met_measures
            || matches!(reader.layout.geometry, GeometryColumn::GeoArrow(native) if native.has_measures)
        {
            sink.warn_about_measures();
        }
        Ok(())
    }
}

struct RowReader {
    layout: Layout,
    wkb: WkbReader,
    /// Room for a value that must be spelled.
    text: String,
}

impl RowReader {
    /// `first_row` and `rows` count from the start of the file.
    fn read_group(
        &mut self,
        source: &mut dyn Source,
        group: &RowGroupMetaData,
        first_row: u64,
        rows: Range<u64>,
        sink: &mut Sink<'_>,
        emit: Emit<'_>,
    ) -> Result<ControlFlow<()>, ReadError> {
        let all = self.layout.columns();
        let cursor = |(index, chunk)| all.contains(&index).then(|| Cursor::new(chunk, rows.start - first_row));
        let mut columns = Columns { source, cursors: group.columns().iter().enumerate().map(cursor).collect() };
        // Other columns have one entry in each row, so they can only be found too long at their end.
        let repeated = Vec::from_iter(all.iter().copied().filter(|&column| is_repeated(group, column)));
        let all = Vec::from_iter(all);
        for number in rows.start + 1..=rows.end {
            sink.feature.id.push_str(itoa::Buffer::new().format(number));
            let is_last = number - first_row == group.num_rows().cast_unsigned();
            let read = self.read_row(&mut columns, sink);
            read.and_then(|()| columns.check_end_of_row(if is_last { &all } else { &repeated }, is_last))
                .map_err(|error| error.in_feature(number))?;
            if emit(sink).is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    #[inline]
    fn read_row(&mut self, columns: &mut Columns<'_>, sink: &mut Sink<'_>) -> Result<(), ReadError> {
        match &self.layout.geometry {
            GeometryColumn::GeoArrow(native) => native.read(columns, &mut sink.feature.geometry)?,
            GeometryColumn::Wkb(column) => {
                let (cursor, source) = columns.get(*column);
                if let Some(bytes) = cursor.take(source)?.filter(|bytes| !bytes.is_empty()) {
                    self.wkb.read(bytes, &mut sink.feature.geometry)?;
                }
            }
        }
        for (index, node) in self.layout.fields.iter().enumerate() {
            if let Some(scalar) = node.as_scalar() {
                sink.push(index, columns.scalar(node, scalar, &mut self.text)?);
                continue;
            }
            self.text.clear();
            columns.json(node, &mut self.text)?;
            if self.text != "null" {
                sink.push(index, Value::Text(&self.text));
            }
        }
        Ok(())
    }
}
