//! Writes GeoParquet 1.1 in parts. A part is some row groups, and only the footer needs to know where they lie.

use std::io::Write;
use std::sync::Arc;

use crs::Crs;
use geometry::GeometryTypes;
use parquet::basic::{Compression, Repetition, Type as PhysicalType};
use parquet::file::metadata::{
    FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataReader, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, SchemaDescriptor, Type, TypePtr};
use serde::{Deserialize, Serialize};
use taskbag_sdk::{Blob, Bytes, Context, Result, Writer};

use super::buffers::{ColumnBuffer, parquet_type};
use super::footer::{MAGIC, TAIL_BYTES};
use super::geo_metadata::{self, SIDES};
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
/// A column of text with more distinct values than fit here, such as ids, is then written without a dictionary.
const MAX_DICTIONARY_BYTES: usize = 128 << 10;

/// The columns are the fields, then the geometry, then the four sides of its box.
pub struct GeoParquetWriter {
    field_names: Vec<String>,
    geometry_column: String,
    box_column: String,
    crs: Option<Crs>,
    declared_types: GeometryTypes,
    schema: TypePtr,
    properties: Arc<WriterProperties>,
}

/// What a part knows of its row groups.
#[derive(Default, Serialize, Deserialize)]
struct RowGroups {
    /// The size of each, and the footer that it would have as a file of its own.
    footers: Vec<(u64, Bytes)>,
    lost_nanoseconds: bool,
}

impl GeoParquetWriter {
    pub fn new(schema: &Schema) -> Result<Self> {
        // GeoPandas needs the geometry under its usual name to leave it usable, and DuckDB ignores case.
        let field_names =
            NameRules { reserved: &["geometry"], ignores_case: true, ..NameRules::ANY }.apply(&schema.fields);
        let (geometry_column, box_column) = ("geometry".to_owned(), unused_name("bbox", &field_names));
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_dictionary_page_size_limit(MAX_DICTIONARY_BYTES)
            // The indexes of pages hold offsets that joining the parts would change.
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let mut columns = Vec::new();
        let kinds = schema.fields.iter().map(|field| field.kind).chain([FieldKind::Binary]);
        for (name, kind) in field_names.iter().chain([&geometry_column]).zip(kinds) {
            let (physical, logical) = parquet_type(kind);
            columns.push(Arc::new(Type::primitive_type_builder(name, physical).with_logical_type(logical).build()?));
            let path = ColumnPath::new(vec![name.clone()]);
            properties = match kind {
                FieldKind::Text => properties.set_column_dictionary_enabled(path, true),
                FieldKind::Binary | FieldKind::Json => {
                    properties.set_column_statistics_enabled(path, EnabledStatistics::None)
                }
                _ => properties,
            };
        }
        let side = |name| {
            Type::primitive_type_builder(name, PhysicalType::FLOAT).with_repetition(Repetition::REQUIRED).build()
        };
        let sides = SIDES.into_iter().map(|name| side(name).map(Arc::new)).collect::<Result<_, _>>()?;
        let boxes = Type::group_type_builder(&box_column).with_repetition(Repetition::OPTIONAL).with_fields(sides);
        columns.push(Arc::new(boxes.build()?));
        Ok(Self {
            field_names,
            geometry_column,
            box_column,
            crs: schema.crs.clone(),
            declared_types: schema.geometry_types,
            schema: Arc::new(Type::group_type_builder("schema").with_fields(columns).build()?),
            properties: Arc::new(properties.build()),
        })
    }

    fn empty_columns(&self) -> Vec<ColumnBuffer> {
        (0..self.field_names.len() + 1 + SIDES.len()).map(|_| ColumnBuffer::default()).collect()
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
        let (out, groups, columns) = (Writer::new(), RowGroups::default(), self.empty_columns());
        Ok(Box::new(Encoder { file: self, out, groups, columns, buffered_bytes: 0 }))
    }

    fn assemble(&self, parts: &[Part]) -> Result<Written> {
        let (mut row_groups, mut shift, mut lost_nanoseconds) = (Vec::new(), 0, false);
        for part in parts {
            let groups: RowGroups = part.content.details.get()?;
            lost_nanoseconds |= groups.lost_nanoseconds;
            for (bytes, footer) in groups.footers {
                let alone = ParquetMetaDataReader::decode_metadata(&footer)?;
                row_groups.push(moved(alone.row_group(0).clone(), shift, row_groups.len().try_into()?)?);
                shift += i64::try_from(bytes)?;
            }
        }
        let mut warnings = Vec::from_iter(lost_nanoseconds.then(|| "times were cut to whole microseconds".to_owned()));
        let totals = Totals::of(parts);
        let file = FileMetaData::new(
            self.properties.writer_version().as_num(),
            totals.features.try_into()?,
            Some(self.properties.created_by().to_owned()),
            Some(vec![self.geo_metadata(totals, &mut warnings)]),
            Arc::new(SchemaDescriptor::new(self.schema.clone())),
            None,
        );
        let mut footer = Vec::new();
        ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(file, row_groups)).finish()?;
        let blobs = parts.iter().map(|part| part.content.blobs[0].clone());
        let main = Blob::concat([Blob::new(MAGIC)].into_iter().chain(blobs).chain([Blob::new(footer)]))?;
        Ok(Written { warnings, ..main.into() })
    }
}

/// The metadata of a row group that lies `shift` bytes later in the file than it did alone.
fn moved(group: RowGroupMetaData, shift: i64, ordinal: i32) -> Result<RowGroupMetaData> {
    let mut group = group.into_builder().set_ordinal(ordinal).set_file_offset(MAGIC.len() as i64 + shift);
    for chunk in group.take_columns() {
        let (data, dictionary) =
            (chunk.data_page_offset() + shift, chunk.dictionary_page_offset().map(|at| at + shift));
        let chunk = chunk.into_builder().set_data_page_offset(data).set_dictionary_page_offset(dictionary);
        group = group.add_column_metadata(chunk.build()?);
    }
    Ok(group.build()?)
}

struct Encoder<'a> {
    file: &'a GeoParquetWriter,
    out: Writer,
    groups: RowGroups,
    columns: Vec<ColumnBuffer>,
    buffered_bytes: usize,
}

impl PartEncoder for Encoder<'_> {
    fn write(&mut self, row: &Row<'_>) -> Result<()> {
        let (fields, shape) = self.columns.split_at_mut(row.values.len());
        for (column, &value) in fields.iter_mut().zip(row.values) {
            self.buffered_bytes += column.push(value);
        }
        if row.geometry.is_empty() {
            self.buffered_bytes += shape.iter_mut().map(|column| column.push(Value::Null)).sum::<usize>();
        } else {
            let sides = round_outwards(row.bounds);
            self.buffered_bytes += shape[0].push_with(|bytes| wkb::write(bytes, row.geometry)) + size_of_val(&sides);
            shape[1..].iter_mut().zip(sides).for_each(|(column, side)| column.push_float(side));
        }
        if self.buffered_bytes >= ROW_GROUP_BYTES { self.end_row_group() } else { Ok(()) }
    }

    fn finish(mut self: Box<Self>) -> Result<Content> {
        if self.buffered_bytes > 0 {
            self.end_row_group()?;
        }
        Ok(Content { details: Details::new(&self.groups)?, blobs: vec![self.out.finish()] })
    }
}

impl Encoder<'_> {
    /// Writes the buffered rows as a file of their own, and keeps its pages apart from its footer.
    fn end_row_group(&mut self) -> Result<()> {
        let room = Vec::with_capacity(std::mem::take(&mut self.buffered_bytes));
        let mut file = SerializedFileWriter::new(room, self.file.schema.clone(), self.file.properties.clone())?;
        let mut group = file.next_row_group()?;
        for buffer in std::mem::replace(&mut self.columns, self.file.empty_columns()) {
            let mut column = group.next_column()?.context("the schema has too few columns")?;
            self.groups.lost_nanoseconds |= buffer.lost_nanoseconds;
            buffer.write(column.untyped())?;
            column.close()?;
        }
        group.close()?;
        let footer_start = file.bytes_written();
        let bytes = file.into_inner()?;
        let (pages, footer) = (&bytes[MAGIC.len()..footer_start], &bytes[footer_start..bytes.len() - TAIL_BYTES]);
        self.groups.footers.push((pages.len() as u64, footer.to_vec().into()));
        Ok(self.out.write_all(pages)?)
    }
}
