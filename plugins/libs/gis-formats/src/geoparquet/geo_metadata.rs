//! The JSON under the key `geo`, which says which columns hold geometry and how.

use std::collections::BTreeMap;

use crs::Crs;
use geometry::{GeometryType, GeometryTypes};
use parquet::file::metadata::FileMetaData;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use taskbag_clipper::Bounds;

use crate::error::{REPAIR, ReadError};

pub const KEY: &str = "geo";
/// The members of a bounding-box column.
pub const SIDES: [&str; 4] = ["xmin", "ymin", "xmax", "ymax"];

#[derive(Default, Deserialize)]
pub struct GeoMetadata {
    pub primary_column: String,
    pub columns: BTreeMap<String, GeoColumn>,
}

#[derive(Deserialize)]
pub struct GeoColumn {
    pub encoding: String,
    /// Absent means longitude and latitude, and null means unknown.
    #[serde(default, deserialize_with = "keep_null")]
    crs: Option<Value>,
    pub edges: Option<String>,
    #[serde(default)]
    covering: Value,
}

fn keep_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl GeoMetadata {
    /// It has no columns if the file has no such metadata.
    pub fn read(file: &FileMetaData) -> Result<Self, ReadError> {
        let Some(text) = value_of(file, KEY) else { return Ok(Self::default()) };
        serde_json::from_str(text)
            .map_err(|error| ReadError::new(format!("its GeoParquet metadata is not valid: {error}; {REPAIR}")))
    }

    /// Whether a column only holds the bounding boxes of another.
    pub fn is_covering(&self, name: &str) -> bool {
        self.columns.values().any(|column| {
            column.covering["bbox"]["xmin"].as_array().is_some_and(|path| path.len() == 2 && path[0] == name)
        })
    }
}

impl GeoColumn {
    /// The path of the column that holds one of the [`SIDES`] of each geometry's box.
    pub fn side_path(&self, side: &str) -> Option<Vec<&str>> {
        self.covering["bbox"][side].as_array()?.iter().map(Value::as_str).collect()
    }

    pub fn crs(&self) -> Option<Crs> {
        match &self.crs {
            None => Some(Crs::wgs84()),
            Some(Value::Null) => None,
            // Versions before 1.0 had well-known text.
            Some(Value::String(text)) => Some(Crs::parse(text)),
            Some(projjson) => Some(Crs::parse(&projjson.to_string())),
        }
    }
}

/// The system that Parquet's own `GEOMETRY` or `GEOGRAPHY` type names.
pub fn crs_of_logical_type(text: Option<&str>, file: &FileMetaData) -> Option<Crs> {
    let Some(text) = text.filter(|text| !text.is_empty()) else { return Some(Crs::wgs84()) };
    match text.split_once(':') {
        Some(("srid", "0")) => None,
        Some(("srid", code)) => Some(Crs::parse(code)),
        Some(("projjson", key)) => Some(Crs::parse(value_of(file, key).unwrap_or(text))),
        _ => Some(Crs::parse(text)),
    }
}

fn value_of<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a str> {
    file.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
}

/// The metadata of GeoParquet 1.1 for one column of WKB, and its column of boxes.
pub fn write(column: &str, boxes: &str, projjson: Option<Value>, types: GeometryTypes, bounds: Bounds) -> String {
    let forms = GeometryType::ALL.into_iter().flat_map(|each| [(each, false), (each, true)]);
    let names = forms
        .filter(|&(each, has_heights)| types.contains(each, has_heights))
        .map(|(each, has_heights)| format!("{}{}", each.name(), if has_heights { " Z" } else { "" }));
    let paths = BTreeMap::from(SIDES.map(|side| (side, [boxes, side])));
    let mut description = json!({"encoding": "WKB", "geometry_types": Vec::from_iter(names), "crs": projjson, "covering": {"bbox": paths}});
    if !bounds.is_empty() {
        description["bbox"] = json!([bounds.min, bounds.max].concat());
    }
    json!({"version": "1.1.0", "primary_column": column, "columns": {column: description}}).to_string()
}
