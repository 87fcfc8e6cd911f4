//! Geometries as GML 3.2.

use crs::{AxisOrder, Crs};
use geometry::{Dimension, GeometryRef, GeometryType, GeometryTypes};
use taskbag_clipper::Bounds;

use crate::number;
use crate::write::path::Path;
use crate::write::text::put;

/// Writes the geometries of one file, which are all in one system.
pub struct GeometryWriter {
    /// The whole `srsName` attribute. Empty if no system is known.
    srs_attribute: String,
    order: AxisOrder,
}

impl GeometryWriter {
    pub fn new(crs: Option<&Crs>) -> Self {
        let srs_name = crs.map(Crs::srs_name).unwrap_or_default().replace(char::is_control, " ");
        let srs_attribute = crs.map(|_| format!(r#" srsName="{}""#, quick_xml::escape::escape(&srs_name)));
        Self { srs_attribute: srs_attribute.unwrap_or_default(), order: AxisOrder::of_srs_name(&srs_name) }
    }

    /// Appends a `boundedBy`, unless `bounds` is empty.
    pub fn bounds(&self, out: &mut Vec<u8>, bounds: Bounds) {
        if !bounds.is_empty() {
            put(out, ["<gml:boundedBy><gml:Envelope", &self.srs_attribute, "><gml:lowerCorner>"]);
            self.positions(out, Path::at(&bounds.min));
            put(out, ["</gml:lowerCorner><gml:upperCorner>"]);
            self.positions(out, Path::at(&bounds.max));
            put(out, ["</gml:upperCorner></gml:Envelope></gml:boundedBy>\n"]);
        }
    }

    /// Appends a geometry of type `kind`. Its elements get ids made from `id`, unless that is empty.
    pub fn geometry(&self, out: &mut Vec<u8>, id: &str, geometry: GeometryRef<'_>, kind: GeometryType) {
        let (name, member) = element_names(kind);
        put(out, ["<gml:", name]);
        if !id.is_empty() {
            put(out, [" gml:id=\"g", id, "\""]);
        }
        put(out, [&self.srs_attribute, ">"]);
        for (index, (dimension, part)) in geometry.parts().enumerate() {
            let Some(member) = member else {
                self.part_content(out, geometry, dimension, part);
                break;
            };
            let (part_name, _) = element_names(GeometryType::of(dimension, false));
            put(out, ["<gml:", member, "><gml:", part_name]);
            if !id.is_empty() {
                put(out, [" gml:id=\"p", id, "."]);
                number::write(out, index as f64);
                out.push(b'"');
            }
            out.push(b'>');
            self.part_content(out, geometry, dimension, part);
            put(out, ["</gml:", part_name, "></gml:", member, ">"]);
        }
        put(out, ["</gml:", name, ">"]);
    }

    fn part_content(&self, out: &mut Vec<u8>, geometry: GeometryRef<'_>, dimension: Dimension, part: usize) {
        let list = if dimension == Dimension::Point { "pos" } else { "posList" };
        let write_list = |out: &mut Vec<u8>, path| {
            put(out, ["<gml:", list, if geometry.has_heights() { r#" srsDimension="3">"# } else { ">" }]);
            self.positions(out, path);
            put(out, ["</gml:", list, ">"]);
        };
        for (index, path) in Path::of_part(geometry, dimension, part).enumerate() {
            if dimension == Dimension::Polygon {
                let side = if index == 0 { "exterior" } else { "interior" };
                put(out, ["<gml:", side, "><gml:LinearRing>"]);
                write_list(out, path);
                put(out, ["</gml:LinearRing></gml:", side, ">"]);
            } else {
                write_list(out, path);
            }
        }
    }

    /// Appends the coordinates of a path, with spaces between them.
    fn positions(&self, out: &mut Vec<u8>, path: Path<'_>) {
        let is_swapped = self.order != AxisOrder::EastNorth;
        let mut heights = path.heights();
        for [x, y] in path.points() {
            let (first, second) = if is_swapped { (y, x) } else { (x, y) };
            write_coordinate(out, first);
            write_coordinate(out, second);
            if let Some(height) = heights.as_mut().and_then(Iterator::next) {
                write_coordinate(out, height);
            }
        }
        out.pop();
    }
}

/// The name of a type's element, and that of the element around each of its parts.
fn element_names(kind: GeometryType) -> (&'static str, Option<&'static str>) {
    match kind {
        GeometryType::Point | GeometryType::LineString | GeometryType::Polygon => (kind.name(), None),
        GeometryType::MultiPoint => ("MultiPoint", Some("pointMember")),
        GeometryType::MultiLineString => ("MultiCurve", Some("curveMember")),
        GeometryType::MultiPolygon => ("MultiSurface", Some("surfaceMember")),
        GeometryType::GeometryCollection => ("MultiGeometry", Some("geometryMember")),
    }
}

/// The schema's type for a property that holds `types`, and the comment by which GDAL knows that it holds no arcs.
pub fn property_type(types: GeometryTypes) -> (&'static str, &'static str) {
    match types.common().filter(|_| types.iter().count() == 1) {
        Some(GeometryType::Point) => ("Point", ""),
        Some(GeometryType::LineString) => ("Curve", " <!-- restricted to LineString -->"),
        Some(GeometryType::Polygon) => ("Surface", " <!-- restricted to Polygon -->"),
        Some(GeometryType::MultiPoint) => ("MultiPoint", ""),
        Some(GeometryType::MultiLineString) => ("MultiCurve", " <!-- restricted to MultiLineString -->"),
        Some(GeometryType::MultiPolygon) => ("MultiSurface", " <!-- restricted to MultiPolygon -->"),
        _ => ("Geometry", ""),
    }
}

/// Appends a coordinate and a space.
///
/// GDAL reads plain decimals by a shortcut that is exact only to 15 digits, and can so make a valid sliver invalid. An
/// exponent sends it to its exact parser.
#[inline(always)]
fn write_coordinate(out: &mut Vec<u8>, coordinate: f64) {
    const EXACT_LENGTH: usize = 15 + ".".len();
    let digits_start = out.len() + usize::from(coordinate.is_sign_negative());
    number::write(out, coordinate);
    if out.len() - digits_start > EXACT_LENGTH && !out[digits_start..].contains(&b'e') {
        put(out, ["e0"]);
    }
    out.push(b' ');
}
