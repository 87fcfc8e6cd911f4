//! Decides which of a file's columns is the geometry, and which are fields.

use std::collections::BTreeSet;

use crs::Crs;
use parquet::basic::LogicalType;
use parquet::file::metadata::FileMetaData;

use super::covering::Covering;
use super::footer;
use super::geo_metadata::{GeoMetadata, crs_of_logical_type};
use super::geoarrow::GeoArrow;
use super::scalar::Scalar;
use super::tree::{self, Node, Shape};
use crate::error::ReadError;
use crate::model::field::{Field, FieldKind};

/// In a file that marks no column as geometry, one of bytes with such a name is taken for WKB.
const USUAL_NAMES: &[&str] = &["geometry", "geom", "wkb_geometry", "wkb"];

pub struct Layout {
    pub geometry: GeometryColumn,
    pub fields: Vec<Node>,
    pub crs: Option<Crs>,
    /// Whether the file says that edges are great circles.
    pub is_spherical: bool,
    pub covering: Option<Covering>,
}

pub enum GeometryColumn {
    /// The index of the column.
    Wkb(usize),
    GeoArrow(GeoArrow),
}

impl Layout {
    /// `wanted` names the geometry's column, in place of the file's own choice.
    pub fn new(file: &FileMetaData, wanted: Option<&str>) -> Result<Self, ReadError> {
        let geo = GeoMetadata::read(file)?;
        let mut fields = tree::roots(file.schema_descr());
        if BTreeSet::from_iter(fields.iter().map(|node| &node.name)).len() < fields.len() {
            return Err(ReadError::new("two of its columns have the same name; rename one"));
        }
        let node = fields.remove(geometry_index(file, &geo, &fields, wanted)?);
        fields.retain(|field| !geo.is_covering(&field.name));

        let described = geo.columns.get(&node.name);
        let (crs, is_spherical) = match (described, logical_type(file, &node)) {
            (Some(column), _) => (column.crs(), column.edges.as_ref().is_some_and(|edges| edges != "planar")),
            (_, Some(LogicalType::Geometry(geometry))) => (crs_of_logical_type(geometry.crs.as_deref(), file), false),
            (_, Some(LogicalType::Geography(geography))) => (crs_of_logical_type(geography.crs.as_deref(), file), true),
            _ => (None, false),
        };
        let encoding = described.map_or("WKB", |column| &column.encoding);
        let geometry = if encoding == "WKB" && is_binary(&node) {
            GeometryColumn::Wkb(node.columns.start)
        } else {
            let native = GeoArrow::new(encoding, &node).ok_or_else(|| {
                ReadError::new(format!(
                    "its column {} is not geometry in the encoding {encoding}; write it as WKB",
                    node.name
                ))
            })?;
            GeometryColumn::GeoArrow(native)
        };
        let covering = described.and_then(|column| Covering::of(column, file.schema_descr()));
        Ok(Self { geometry, fields, crs, is_spherical, covering })
    }

    /// The indices of all columns that are read.
    pub fn columns(&self) -> BTreeSet<usize> {
        let mut columns = BTreeSet::from_iter(self.fields.iter().flat_map(|node| node.columns.clone()));
        match &self.geometry {
            GeometryColumn::Wkb(column) => columns.extend([column]),
            GeometryColumn::GeoArrow(native) => columns.extend(native.columns()),
        }
        columns
    }
}

impl Node {
    /// How to read it, unless it is a list, a map or a struct.
    #[inline]
    pub fn as_scalar(&self) -> Option<Scalar> {
        match self.shape {
            Shape::Leaf(scalar) if !self.is_repeated => Some(scalar),
            _ => None,
        }
    }

    pub fn to_field(&self) -> Field {
        Field::new(&self.name, self.as_scalar().map_or(FieldKind::Json, Scalar::kind))
    }
}

fn geometry_index(
    file: &FileMetaData,
    geo: &GeoMetadata,
    nodes: &[Node],
    wanted: Option<&str>,
) -> Result<usize, ReadError> {
    let named = |name: &str| nodes.iter().position(|node| node.name == name);
    if let Some(name) = wanted {
        return named(name)
            .ok_or_else(|| ReadError::new(format!("it has no column {name:?} to take the geometry from")));
    }
    if !geo.columns.is_empty() {
        let name = &geo.primary_column;
        return named(name).ok_or_else(|| footer::damaged(format_args!("it has no geometry column {name:?}")));
    }
    let is_typed =
        |node| matches!(logical_type(file, node), Some(LogicalType::Geometry(_) | LogicalType::Geography(_)));
    let has_usual_name = |node: &Node| is_binary(node) && USUAL_NAMES.contains(&&*node.name.to_ascii_lowercase());
    (nodes.iter().position(is_typed).or_else(|| nodes.iter().position(has_usual_name)))
        .ok_or_else(|| ReadError::new("it is Parquet with no geometry column; write it as GeoParquet"))
}

fn logical_type<'a>(file: &'a FileMetaData, node: &Node) -> Option<&'a LogicalType> {
    node.as_scalar().and(file.schema_descr().columns()[node.columns.start].logical_type_ref())
}

fn is_binary(node: &Node) -> bool {
    node.as_scalar() == Some(Scalar::Binary)
}
