//! Writes a file in parts. A part is some row groups, and only the footer needs to know where they lie.

use std::sync::Arc;

use crs::Crs;
use geometry::GeometryTypes;
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as PhysicalType};
use parquet::file::metadata::{FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData};
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor, Type};
use serde::{Deserialize, Serialize};
use taskbag_sdk::{Blob, Result};

use super::buffer::ColumnBuffer;
use super::chunk::{Chunk, ChunkWriter};
use crate::geoparquet::footer::MAGIC;
use crate::geoparquet::geo_metadata::{self, SIDES};
use crate::model::field::FieldKind;
use crate::model::schema::Schema;
use crate::model::value::Value;
use crate::wkb;
use crate::write::boxes::round_outwards;
use crate::write::names::{NameRules, unused_name};
use crate::write::part::{Content, Details, Part, Row, Totals, Written};
use crate::write::traits::{FormatWriter, PartEncoder};

/// A row group is held in memory until it has about this many bytes.
const ROW_GROUP_BYTES: usize = 16 << 20;
const FORMAT_VERSION: i32 = 1;
const CREATED_BY: &str = concat!("taskbag version ", env!("CARGO_PKG_VERSION"));

/// The columns are the fields, then the geometry, then the four sides of its box.
pub struct GeoParquetWriter {
    field_names: Vec<String>,
    geometry_column: String,
    box_column: String,
    crs: Option<Crs>,
    declared_types: GeometryTypes,
    schema: SchemaDescPtr,
}

/// What a part knows of its row groups.
#[derive(Default, Serialize, Deserialize)]
struct RowGroups {
    /// The number of rows in each, and its columns.
    all: Vec<(i64, Vec<Chunk>)>,
    lost_nanoseconds: bool,
}

impl GeoParquetWriter {
    pub fn new(schema: &Schema) -> Result<Self> {
        // GeoPandas needs the geometry under its usual name to leave it usable, and DuckDB ignores case.
        let field_names =
            NameRules { reserved: &["geometry"], ignores_case: true, ..NameRules::ANY }.apply(&schema.fields);
        let (geometry_column, box_column) = ("geometry".to_owned(), unused_name("bbox", &field_names));
        let mut columns = Vec::new();
        let kinds = schema.fields.iter().map(|field| field.kind).chain([FieldKind::Binary]);
        for (name, kind) in field_names.iter().chain([&geometry_column]).zip(kinds) {
            let (physical, logical) = parquet_type(kind);
            columns.push(Arc::new(Type::primitive_type_builder(name, physical).with_logical_type(logical).build()?));
        }
        let side = |name| {
            Type::primitive_type_builder(name, PhysicalType::FLOAT).with_repetition(Repetition::REQUIRED).build()
        };
        let sides = SIDES.into_iter().map(|name| side(name).map(Arc::new)).collect::<Result<_, _>>()?;
        let boxes = Type::group_type_builder(&box_column).with_repetition(Repetition::OPTIONAL).with_fields(sides);
        columns.push(Arc::new(boxes.build()?));
        let root = Type::group_type_builder("schema").with_fields(columns).build()?;
        Ok(Self {
            field_names,
            geometry_column,
            box_column,
            crs: schema.crs.clone(),
            declared_types: schema.geometry_types,
            schema: Arc::new(SchemaDescriptor::new(Arc::new(root))),
        })
    }

    /// The metadata of the row groups of all parts, which follow one another in the file.
    fn row_groups(&self, parts: Vec<RowGroups>) -> Result<Vec<RowGroupMetaData>> {
        let (mut groups, mut offset) = (Vec::new(), MAGIC.len() as i64);
        for (rows, chunks) in parts.into_iter().flat_map(|part| part.all) {
            let mut group = RowGroupMetaData::builder(self.schema.clone())
                .set_num_rows(rows)
                .set_file_offset(offset)
                .set_total_byte_size(chunks.iter().map(|chunk| chunk.bytes).sum());
            for (column, chunk) in self.schema.columns().iter().zip(chunks) {
                let end = offset + chunk.stored_bytes;
                group = group.add_column_metadata(chunk.into_metadata(column.clone(), rows, offset)?);
                offset = end;
            }
            groups.push(group.build()?);
        }
        Ok(groups)
    }

    fn geo_metadata(&self, totals: Totals, warnings: &mut Vec<String>) -> KeyValue {
        let projjson = self.crs.as_ref().map(|crs| {
            crs.to_projjson().unwrap_or_else(|| {
                warnings.push(format!("it has only the name of {crs}, whose definition cannot be written as PROJJSON"));
                crs.label_as_projjson()
            })
        });
        let types = if totals.geometry_types.is_empty() { self.declared_types } else { totals.geometry_types };
        let text =
            geo_metadata::write(&self.geometry_column, &self.box_column, projjson, types, totals.extent.bounds());
        KeyValue::new(geo_metadata::KEY.to_owned(), text)
    }
}

impl FormatWriter for GeoParquetWriter {
    fn field_names(&self) -> Vec<String> {
        self.field_names.clone()
    }

    fn encoder(&self) -> Result<Box<dyn PartEncoder + '_>> {
        let columns = self.schema.columns().iter().map(|_| ColumnBuffer::default()).collect();
        let (out, groups) = (ChunkWriter::new(), RowGroups::default());
        Ok(Box::new(Encoder { schema: &self.schema, out, groups, columns, buffered_rows: 0, buffered_bytes: 0 }))
    }

    fn assemble(&self, parts: &[Part]) -> Result<Written> {
        let groups = parts.iter().map(|part| part.content.details.get()).collect::<Result<Vec<RowGroups>>>()?;
        let lost_nanoseconds = groups.iter().any(|part| part.lost_nanoseconds);
        let mut warnings = Vec::from_iter(lost_nanoseconds.then(|| "times were cut to whole microseconds".to_owned()));
        let totals = Totals::of(parts);
        let file = FileMetaData::new(
            FORMAT_VERSION,
            totals.features.try_into()?,
            Some(CREATED_BY.to_owned()),
            Some(vec![self.geo_metadata(totals, &mut warnings)]),
            self.schema.clone(),
            None,
        );
        let mut footer = Vec::new();
        ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(file, self.row_groups(groups)?)).finish()?;
        let blobs = parts.iter().map(|part| part.content.blobs[0].clone());
        let main = Blob::concat([Blob::new(MAGIC)].into_iter().chain(blobs).chain([Blob::new(footer)]))?;
        Ok(Written { warnings, ..main.into() })
    }
}

/// How a field of this kind is stored.
fn parquet_type(kind: FieldKind) -> (PhysicalType, Option<LogicalType>) {
    match kind {
        FieldKind::Boolean => (PhysicalType::BOOLEAN, None),
        FieldKind::Integer => (PhysicalType::INT64, None),
        FieldKind::Real => (PhysicalType::DOUBLE, None),
        FieldKind::Date => (PhysicalType::INT32, Some(LogicalType::Date)),
        // Nanoseconds would reach only from 1677 to 2262.
        FieldKind::DateTime => (PhysicalType::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS))),
        FieldKind::ZonedDateTime => (PhysicalType::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
        FieldKind::Text => (PhysicalType::BYTE_ARRAY, Some(LogicalType::String)),
        FieldKind::Json => (PhysicalType::BYTE_ARRAY, Some(LogicalType::Json)),
        FieldKind::Binary => (PhysicalType::BYTE_ARRAY, None),
    }
}

struct Encoder<'a> {
    schema: &'a SchemaDescriptor,
    out: ChunkWriter,
    groups: RowGroups,
    columns: Vec<ColumnBuffer>,
    buffered_rows: i64,
    buffered_bytes: usize,
}

impl PartEncoder for Encoder<'_> {
    fn write(&mut self, row: &Row<'_>) -> Result<()> {
        let (fields, shape) = self.columns.split_at_mut(row.values.len());
        for (column, value) in fields.iter_mut().zip(row.values) {
            self.buffered_bytes += column.push(value);
        }
        if row.geometry.is_empty() {
            self.buffered_bytes += shape.iter_mut().map(|column| column.push(&Value::Null)).sum::<usize>();
        } else {
            let sides = round_outwards(row.bounds);
            self.buffered_bytes += shape[0].push_with(|bytes| wkb::write(bytes, row.geometry)) + size_of_val(&sides);
            for (index, side) in sides.into_iter().enumerate() {
                shape[1 + index].push_fixed(side.to_le_bytes());
            }
        }
        self.buffered_rows += 1;
        if self.buffered_bytes >= ROW_GROUP_BYTES { self.end_row_group() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> Result<Content> {
        if self.buffered_rows > 0 {
            self.end_row_group()?;
        }
        self.groups.lost_nanoseconds = self.columns.iter().any(|column| column.lost_nanoseconds);
        Ok(Content { details: Details::new(&self.groups)?, blobs: vec![self.out.finish()?] })
    }
}

impl Encoder<'_> {
    fn end_row_group(&mut self) -> Result<()> {
        let columns = self.schema.columns().iter().zip(&mut self.columns);
        let chunks = columns.map(|(column, buffer)| self.out.write(column, &buffer.take_pages()));
        self.groups.all.push((self.buffered_rows, chunks.collect::<Result<_>>()?));
        (self.buffered_rows, self.buffered_bytes) = (0, 0);
        Ok(())
    }
}
