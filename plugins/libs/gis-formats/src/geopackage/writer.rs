//! Writes a GeoPackage in parts.
//!
//! Pages refer to each other by number, so a part takes two passes. The first stores its records, and counts the pages
//! that they need. Once all counts are known, the second lays them out as pages. The task that joins the parts adds
//! only the upper levels of the trees, and the metadata.

use std::io::{Read, Write};

use serde::{Deserialize, Serialize};
use taskbag_sdk::{Blob, Result, Writer, ensure};

use super::catalog::Catalog;
use super::metadata::FeatureTable;
use super::rtree::{self, Entry, LeafPacker, Leaves};
use super::{blob, system};
use crate::model::field::Field;
use crate::model::schema::Schema;
use crate::model::value::Value;
use crate::sqlite::{self, Child, LeafCounter, LeafWriter, PageWriter, RecordWriter, SqlValue};
use crate::write::boxes::round_outwards;
use crate::write::names::{NameRules, unused_name};
use crate::write::part::{Content, Details, Part, Row, Totals, Written};
use crate::write::traits::{FormatWriter, PartEncoder};

/// SQLite opens tables of up to 2000 columns, and two are the id and the geometry.
const MAX_FIELDS: usize = 1998;
/// Two such names fit in the key of an index.
const MAX_NAME_BYTES: usize = 480;
/// The first page is written last, and the parts follow it.
const FIRST_PART_PAGE: u32 = 2;
/// In the first pass, each record follows five numbers of 32 bits: its length, and its box.
const PREFIX_BYTES: usize = 20;

pub struct GeoPackageWriter {
    table: FeatureTable,
    declared_types: geometry::GeometryTypes,
}

/// What the first pass found.
#[derive(Serialize, Deserialize)]
struct Counts {
    pages: u32,
    index_leaves: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Placement {
    first_page: u32,
    first_row_id: i64,
    first_index_leaf: i64,
}

/// What the second pass wrote. It grows with the part, so it is kept in a blob.
#[derive(Serialize, Deserialize)]
struct Placed {
    last_page: u32,
    feature_pages: Vec<Child>,
    index: Leaves,
}

impl GeoPackageWriter {
    pub fn new(layer_name: &str, schema: &Schema) -> Result<Self> {
        let count = schema.fields.len();
        ensure!(count <= MAX_FIELDS, "a GeoPackage holds {MAX_FIELDS} fields, and there are {count}; write .parquet");
        let clean = |name: &str| name.replace('\0', "_");
        let rules = NameRules { reserved: &[], max_bytes: MAX_NAME_BYTES, ignores_case: true, clean };
        let names = rules.apply(&schema.fields);
        let is_reserved = ["gpkg", "sqlite_"].iter().any(|prefix| layer_name.to_ascii_lowercase().starts_with(prefix));
        let name = if is_reserved || layer_name.is_empty() { format!("layer_{layer_name}") } else { clean(layer_name) };
        let table = FeatureTable {
            name: name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned(),
            id_column: unused_name("fid", &names),
            geometry_column: unused_name("geom", &names),
            fields: names.iter().zip(&schema.fields).map(|(name, field)| Field::new(name, field.kind)).collect(),
            crs: schema.crs.clone(),
        };
        Ok(Self { table, declared_types: schema.geometry_types })
    }
}

impl FormatWriter for GeoPackageWriter {
    fn field_names(&self) -> Vec<String> {
        self.table.fields.iter().map(|field| field.name.clone()).collect()
    }

    fn encoder(&self) -> Result<Box<dyn PartEncoder + '_>> {
        Ok(Box::new(Encoder { srs_id: system::identity(self.table.crs.as_ref()).1, ..Encoder::default() }))
    }

    fn plan(&self, parts: &[Part]) -> Result<Vec<Details>> {
        let counts: Vec<Counts> = parts.iter().map(|part| part.content.details.get()).collect::<Result<_>>()?;
        let first_index_leaf = rtree::first_leaf(counts.iter().map(|each| each.index_leaves).sum());
        let mut next = Placement { first_page: FIRST_PART_PAGE, first_row_id: 1, first_index_leaf };
        let mut placements = Vec::new();
        for (part, counts) in parts.iter().zip(counts) {
            placements.push(Details::new(&next)?);
            next.first_page = sqlite::page_after(next.first_page, counts.pages)?;
            next.first_row_id += part.totals.features as i64;
            next.first_index_leaf += counts.index_leaves as i64;
        }
        Ok(placements)
    }

    fn place(&self, part: &Part, placement: &Details) -> Result<Content> {
        let Placement { first_page, first_row_id, first_index_leaf } = placement.get()?;
        let mut records = part.content.blobs[0].open()?;
        let mut pages = PageWriter::new(first_page);
        let (mut features, mut index) = (LeafWriter::default(), LeafPacker::new(first_index_leaf));
        let (mut prefix, mut record) = ([[0; 4]; PREFIX_BYTES / 4], Vec::new());
        for id in first_row_id..first_row_id + part.totals.features as i64 {
            records.read_exact(prefix.as_flattened_mut())?;
            let [length, sides @ ..] = prefix;
            record.resize(u32::from_le_bytes(length) as usize, 0);
            records.read_exact(&mut record)?;
            features.push(&mut pages, id, &record)?;
            let bounds = sides.map(f32::from_le_bytes);
            if !bounds[0].is_nan() {
                index.push(&mut pages, Entry { id, bounds })?;
            }
        }
        let (feature_pages, index) = (features.finish(&mut pages)?, index.finish(&mut pages)?);
        let placed = Placed { last_page: pages.last(), feature_pages, index };
        let counted = sqlite::page_after(first_page, part.content.details.get::<Counts>()?.pages)?;
        ensure!(placed.last_page + 1 == counted, "a part does not fill the pages that were counted for it");
        Ok(Content { blobs: vec![pages.finish(), Blob::new(postcard::to_stdvec(&placed)?)], ..Content::default() })
    }

    fn assemble(&self, parts: &[Part]) -> Result<Written> {
        let mut whole = Placed { last_page: FIRST_PART_PAGE - 1, feature_pages: Vec::new(), index: Leaves::default() };
        for part in parts {
            let placed: Placed = postcard::from_bytes(&part.content.blobs[1].read()?)?;
            whole.last_page = placed.last_page;
            whole.feature_pages.extend(placed.feature_pages);
            whole.index.extend(placed.index);
        }
        let mut totals = Totals::of(parts);
        if totals.geometry_types.is_empty() {
            totals.geometry_types = self.declared_types;
        }
        let mut catalog = Catalog::new(whole.last_page + 1);
        let root = sqlite::write_table_root(&mut catalog.pages, whole.feature_pages)?;
        self.table.describe(&mut catalog, root, totals)?;
        let index_roots = whole.index.finish(&mut catalog.pages)?;
        self.table.describe_index(&mut catalog, index_roots);
        Ok(catalog.finish(parts.iter().map(|part| part.content.blobs[0].clone()).collect())?.into())
    }
}

/// The first pass.
#[derive(Default)]
struct Encoder {
    srs_id: i32,
    out: Writer,
    values: RecordWriter,
    /// Holds a geometry, and then its whole record.
    buffer: Vec<u8>,
    counter: LeafCounter,
    geometries: u64,
}

impl PartEncoder for Encoder {
    fn write(&mut self, row: &Row<'_>) -> Result<()> {
        let mut bounds = [f32::NAN; 4];
        self.values.push(SqlValue::Null);
        if row.geometry.is_empty() {
            self.values.push(SqlValue::Null);
        } else {
            self.buffer.clear();
            blob::write(&mut self.buffer, row.geometry, row.bounds, self.srs_id);
            self.values.push(SqlValue::Blob(&self.buffer));
            bounds = round_outwards(row.bounds);
            self.geometries += 1;
        }
        row.values.iter().for_each(|&value| push_value(&mut self.values, value));

        self.buffer.clear();
        self.values.finish(&mut self.buffer);
        self.counter.add(self.buffer.len());
        self.out.write_all(&(self.buffer.len() as u32).to_le_bytes())?;
        self.out.write_all(bounds.map(f32::to_le_bytes).as_flattened())?;
        Ok(self.out.write_all(&self.buffer)?)
    }

    fn finish(self: Box<Self>) -> Result<Content> {
        let pages = self.counter.pages + rtree::page_count(self.geometries);
        let details = Details::new(&Counts { pages, index_leaves: rtree::leaf_count(self.geometries) })?;
        Ok(Content { blobs: vec![self.out.finish()], details })
    }
}

fn push_value(record: &mut RecordWriter, value: Value<'_>) {
    match value {
        Value::Null => record.push(SqlValue::Null),
        Value::Boolean(truth) => record.push(SqlValue::Integer(truth.into())),
        Value::Integer(number) => record.push(SqlValue::Integer(number)),
        Value::Real(number) => record.push(SqlValue::Real(number)),
        Value::Binary(bytes) => record.push(SqlValue::Blob(bytes)),
        Value::Text(_) | Value::Date(_) | Value::DateTime(_) => record.push((&*value.to_text()).into()),
        // The standard asks for UTC.
        Value::ZonedDateTime(time) => record.push((&*Value::ZonedDateTime(time.to_utc().into()).to_text()).into()),
    }
}
