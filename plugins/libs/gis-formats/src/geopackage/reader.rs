//! Finds a layer's table, and reads ranges of its rows as features.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use crs::Crs;
use serde::{Deserialize, Serialize};

use super::{blob, system};
use crate::error::{REPAIR, ReadError};
use crate::files::{Files, read_at};
use crate::model::field::{Field, FieldKind};
use crate::model::value::Value;
use crate::read::choice::choose_layer;
use crate::read::indexed::{Block, Emit, IndexedHeader};
use crate::read::options::ReadOptions;
use crate::read::sink::Sink;
use crate::sqlite::{self, ALL_POSITIONS, Database, Row, SqlValue, Table, TableColumn};
use crate::wkb::WkbReader;

/// A table is measured in several places for each block, since its rows may differ in size.
const SLICES_PER_BLOCK: u64 = 4;
const MIN_SLICES: u64 = 16;
const MAX_SLICES: u64 = 1 << 16;
/// A write-ahead log of this length has no changes.
const WAL_HEADER_BYTES: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    table: Table,
    /// What each of the table's columns is read as.
    roles: Vec<Role>,
    fields: Vec<Field>,
    crs: Option<Crs>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Role {
    Geometry,
    Field(usize),
    Unused,
}

impl Header {
    pub fn read(files: &dyn Files, options: &ReadOptions, warnings: &mut BTreeSet<String>) -> Result<Self, ReadError> {
        check_is_closed(files)?;
        let database = &mut Database::open(files.open()?)?;
        if sqlite::find_table(database, "gpkg_contents")?.is_none() {
            return Err(ReadError::new("it is SQLite but no GeoPackage; convert it with: ogr2ogr copy.gpkg FILE"));
        }
        let layers = select(database, "gpkg_geometry_columns", &mut |row| {
            Some((row.text("table_name")?.to_owned(), row.text("column_name")?.to_owned(), row.integer("srs_id")))
        })?;
        let names = Vec::from_iter(layers.iter().map(|(name, ..)| name.clone()));
        let (name, geometry_column, srs_id) = &layers[choose_layer(&names, options.layer.as_deref())?];
        let table = sqlite::find_table(database, name)?.ok_or_else(|| {
            ReadError::new(format!(
                "its layer {name:?} is a view, or no ordinary table; copy it with: ogr2ogr copy.gpkg FILE LAYER"
            ))
        })?;
        let systems = select(database, "gpkg_spatial_ref_sys", &mut |row| {
            (row.integer("srs_id") == *srs_id).then(|| system::read(row))?
        })?;
        let json_columns = select(database, "gpkg_data_columns", &mut |row| {
            let is_json =
                row.text("table_name")?.eq_ignore_ascii_case(name) && row.text("mime_type")? == "application/json";
            Some(row.text("column_name")?.to_owned()).filter(|_| is_json)
        })?;

        let (mut roles, mut fields) = (Vec::new(), Vec::<Field>::new());
        let mut seen = BTreeSet::new();
        for column in &table.columns {
            if !seen.insert(&column.name) {
                return Err(ReadError::new(format!("it has two columns called {:?}; {REPAIR}", column.name)));
            }
            roles.push(if column.is_virtual {
                warnings.insert(format!("its column {} is computed by SQLite, and was left out", column.name));
                Role::Unused
            } else if column.name.eq_ignore_ascii_case(geometry_column) {
                Role::Geometry
            } else if column.is_row_id && is_plain_id(&column.name) {
                Role::Unused
            } else {
                let kind = if json_columns.contains(&column.name) { FieldKind::Json } else { kind_of(column) };
                fields.push(Field::new(&column.name, kind));
                Role::Field(fields.len() - 1)
            });
        }
        if !roles.contains(&Role::Geometry) {
            return Err(ReadError::new(format!("its layer {name:?} stores no column {geometry_column:?}; {REPAIR}")));
        }
        Ok(Self { table, roles, fields, crs: systems.into_iter().next() })
    }

    fn read_row(&self, row_id: i64, record: &[u8], wkb: &mut WkbReader, sink: &mut Sink<'_>) -> Result<(), ReadError> {
        let _infallible = write!(sink.feature.id, "{row_id}");
        self.table.each_value(row_id, record, |column, value| match (self.roles[column], value) {
            (Role::Unused, _) | (_, SqlValue::Null) => Ok(()),
            (Role::Geometry, SqlValue::Blob(bytes)) => wkb.read(blob::wkb_of(bytes)?, &mut sink.feature.geometry),
            (Role::Geometry, _) => Err(ReadError::new(format!("its geometry is not binary; {REPAIR}"))),
            (Role::Field(index), _) => push_value(sink, index, &self.fields[index], value),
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

    /// SQLite lets any column hold any value, and only its values tell whether a `DATETIME` has offsets.
    fn has_exact_fields(&self) -> bool {
        false
    }

    fn blocks(&self, files: &dyn Files, bytes: u64) -> Result<Vec<Block>, ReadError> {
        let mut database = Database::open(files.open()?)?;
        let file_bytes = database.bytes();
        let slices = (file_bytes / bytes.max(1) * SLICES_PER_BLOCK).clamp(MIN_SLICES, MAX_SLICES).next_power_of_two();
        let step = ALL_POSITIONS.end / slices;
        let mut blocks = Vec::new();
        let (mut start, mut rows, mut size) = (0, 0.0, 0.0);
        for end in (1..=slices).map(|slice| slice * step) {
            let (more_rows, more_bytes) = sqlite::estimate(&mut database, self.table.root, end - step..end)?;
            (rows, size) = (rows + more_rows, size + more_bytes);
            if (size >= bytes as f64 && rows >= 1.0) || end == ALL_POSITIONS.end {
                let [features, bytes] = [rows, size].map(|estimate| (estimate.round() as u64).min(file_bytes));
                blocks.push(Block { range: start..end, bytes, features, is_count_exact: false, bounds: None });
                (start, rows, size) = (end, 0.0, 0.0);
            }
        }
        Ok(blocks)
    }

    fn read(&self, files: &dyn Files, range: Range<u64>, sink: &mut Sink<'_>, emit: Emit<'_>) -> Result<(), ReadError> {
        let mut wkb = WkbReader::default();
        sqlite::scan(&mut Database::open(files.open()?)?, self.table.root, range, &mut |row_id, record| {
            self.read_row(row_id, record, &mut wkb, sink).map_err(|error| error.in_feature(row_id))?;
            Ok(emit(sink))
        })?;
        if wkb.met_measures {
            sink.warn_about_measures();
        }
        Ok(())
    }
}

/// Fails if a file beside the database shows that the database alone is out of date, or half changed.
fn check_is_closed(files: &dyn Files) -> Result<(), ReadError> {
    for extension in ["gpkg-wal", "gpkg-journal"] {
        let Some(mut companion) = files.companion(extension)? else { continue };
        let start = read_at(&mut companion, 0, WAL_HEADER_BYTES + 1)?;
        // A journal that is kept between transactions has its header set to zeros.
        if start.len() > WAL_HEADER_BYTES && start[0] != 0 {
            return Err(ReadError::new(format!(
                "its latest changes depend on the .{extension} file beside it; close the program that has it open, or \
                 if that has crashed, run: sqlite3 FILE VACUUM"
            )));
        }
    }
    Ok(())
}

/// What `pick` makes of the rows of a metadata table, which need not exist.
fn select<T>(
    database: &mut Database<'_>,
    table: &str,
    pick: &mut dyn FnMut(&Row<'_>) -> Option<T>,
) -> Result<Vec<T>, ReadError> {
    sqlite::find_table(database, table)?.map_or(Ok(Vec::new()), |table| table.select(database, pick))
}

/// Whether a key is `fid`, `fid_2` or the like, and so only numbers the rows. A key with another name is a field too.
fn is_plain_id(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name == "fid" || name.strip_prefix("fid_").is_some_and(|number| number.parse::<u32>().is_ok())
}

/// GeoPackage's own types, and otherwise SQLite's rules of affinity.
fn kind_of(column: &TableColumn) -> FieldKind {
    let has_any = |words: &[&str]| words.iter().any(|word| column.declared_type.contains(word));
    match column.declared_type.as_str() {
        "BOOLEAN" => FieldKind::Boolean,
        "DATE" => FieldKind::Date,
        "DATETIME" => FieldKind::ZonedDateTime,
        _ if has_any(&["INT"]) => FieldKind::Integer,
        _ if has_any(&["BLOB"]) => FieldKind::Binary,
        _ if has_any(&["REAL", "FLOA", "DOUB"]) => FieldKind::Real,
        _ => FieldKind::Text,
    }
}

fn push_value(sink: &mut Sink<'_>, index: usize, field: &Field, stored: SqlValue<'_>) -> Result<(), ReadError> {
    let value = match (stored, field.kind) {
        (SqlValue::Null, _) => Value::Null,
        (SqlValue::Integer(number @ (0 | 1)), FieldKind::Boolean) => Value::Boolean(number == 1),
        // SQLite stores whole reals as integers, to save space.
        (SqlValue::Integer(number), FieldKind::Real) => Value::Real(number as f64),
        (SqlValue::Integer(number), _) => Value::Integer(number),
        (SqlValue::Real(number), _) => Value::Real(number),
        (SqlValue::Blob(bytes), _) => Value::Binary(bytes),
        (SqlValue::Text(bytes), kind) => {
            let text = simdutf8::basic::from_utf8(bytes)
                .map_err(|_| ReadError::new(format!("its field {} is not UTF-8; {REPAIR}", field.name)))?;
            let text_value = Value::Text(text);
            match kind {
                FieldKind::Text | FieldKind::Json | FieldKind::Binary => text_value,
                FieldKind::Date | FieldKind::ZonedDateTime if !text.is_empty() => {
                    text_value.cast(FieldKind::of_string(text)).unwrap_or(text_value)
                }
                _ => text_value.cast(kind).unwrap_or(text_value),
            }
        }
    };
    sink.push(index, value);
    Ok(())
}
