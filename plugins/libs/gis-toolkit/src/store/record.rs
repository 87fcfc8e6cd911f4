//! A feature as tools see it, and as bytes.

use bytemuck::{Pod, cast, cast_slice};
use geometry::{Geometry, GeometryRef};
use gis_formats::Values;
use taskbag_clipper::Point;
use taskbag_sdk::prelude::*;

use super::number::{push_bytes, push_number, take_bytes, take_number};

/// The first byte of a geometry says which arrays follow it.
const HAS_POINTS: u8 = 1;
const HAS_LINES: u8 = 2;
const HAS_POLYGONS: u8 = 4;
const HAS_HEIGHTS: u8 = 8;
const IS_MULTI: u8 = 16;

/// A feature of a layer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// How many features come before it in its file.
    pub row: u32,
    /// Its id in the file. Empty if it has none.
    pub id: String,
    /// Its geometry, in the job's coordinate system.
    pub geometry: Geometry,
    /// Its values, each with the index of its field.
    pub values: Values,
}

impl Record {
    /// Appends the record as bytes.
    pub fn encode(&self, out: &mut Vec<u8>) {
        encode_record(self.row, &self.id, self.geometry.view(), &self.values, out);
    }

    /// Takes a record from the front of `bytes`. `field` gives each value its new index, or `None` to leave it out.
    pub fn decode(bytes: &mut &[u8], field: &dyn Fn(usize) -> Option<usize>) -> Result<Self> {
        take_record(bytes, field).context("a stored feature is damaged")
    }
}

pub fn encode_record(row: u32, id: &str, geometry: GeometryRef<'_>, values: &Values, out: &mut Vec<u8>) {
    push_number(row, out);
    push_bytes(id.as_bytes(), out);
    encode_geometry(geometry, out);
    push_bytes(values.as_bytes(), out);
}

fn take_record(bytes: &mut &[u8], field: &dyn Fn(usize) -> Option<usize>) -> Option<Record> {
    let (row, id) = (take_number(bytes)?, str::from_utf8(take_bytes(bytes)?).ok()?);
    let (geometry, values) = (take_geometry(bytes)?, Values::from_bytes(take_bytes(bytes)?, field));
    Some(Record { row, id: id.to_owned(), geometry, values })
}

/// Appends a geometry as bytes.
pub fn encode_geometry(geometry: GeometryRef<'_>, out: &mut Vec<u8>) {
    let GeometryRef { points, lines, polygons, heights, is_multi } = geometry;
    let flag = |flag: u8, is_set: bool| if is_set { flag } else { 0 };
    let flags = flag(HAS_POINTS, !points.is_empty())
        | flag(HAS_LINES, !lines.is_empty())
        | flag(HAS_POLYGONS, !polygons.is_empty())
        | flag(HAS_HEIGHTS, geometry.has_heights())
        | flag(IS_MULTI, is_multi);
    out.push(flags);
    if flags & HAS_POINTS != 0 {
        push_array(points, out);
    }
    if flags & HAS_LINES != 0 {
        push_number(lines.ends.len(), out);
        lines.iter().for_each(|line| push_array(line, out));
    }
    if flags & HAS_POLYGONS != 0 {
        push_number(polygons.polygons().len(), out);
        for polygon in polygons.polygons() {
            push_number(polygon.rings().len(), out);
            polygon.rings().for_each(|ring| push_array(ring, out));
        }
    }
    if flags & HAS_HEIGHTS != 0 {
        heights.iter().for_each(|heights| push_array(heights, out));
    }
}

/// Takes a geometry from the front of `bytes`.
pub fn decode_geometry(bytes: &mut &[u8]) -> Result<Geometry> {
    take_geometry(bytes).context("a stored geometry is damaged")
}

fn take_geometry(bytes: &mut &[u8]) -> Option<Geometry> {
    let flags = *bytes.split_off_first()?;
    let mut geometry = Geometry { is_multi: flags & IS_MULTI != 0, ..Geometry::default() };
    if flags & HAS_POINTS != 0 {
        geometry.points = take_points(bytes)?.collect();
    }
    if flags & HAS_LINES != 0 {
        for _ in 0..take_number::<usize>(bytes)? {
            geometry.lines.push_line(take_points(bytes)?);
        }
    }
    if flags & HAS_POLYGONS != 0 {
        for _ in 0..take_number::<usize>(bytes)? {
            for _ in 0..take_number::<usize>(bytes)? {
                // A shape drops one closing point. Without this one it could drop a repeated vertex, and not its height.
                let ring = take_points(bytes)?;
                geometry.polygons.push_ring(ring.clone().chain(ring.take(1)));
            }
            geometry.polygons.end_polygon();
        }
    }
    if flags & HAS_HEIGHTS != 0 {
        for heights in &mut geometry.heights {
            *heights = bytemuck::pod_collect_to_vec(take_bytes(bytes)?);
        }
    }
    Some(geometry)
}

fn push_array<T: Pod>(array: &[T], out: &mut Vec<u8>) {
    push_bytes(cast_slice(array), out);
}

fn take_points<'a>(bytes: &mut &'a [u8]) -> Option<impl Iterator<Item = Point> + Clone + use<'a>> {
    let (points, _) = take_bytes(bytes)?.as_chunks::<{ size_of::<Point>() }>();
    Some(points.iter().map(|&point| cast(point)))
}

#[cfg(test)]
mod tests {
    use geometry::Dimension;
    use gis_formats::Value;

    use super::*;

    #[test]
    fn a_collection_with_heights_comes_back_whole() {
        let mut record = Record { row: 300, id: "way/7".into(), ..Record::default() };
        record.values.push(2, Value::Text("Łódź"));
        for dimension in Dimension::ALL {
            for (point, height) in [([0.0, 0.0], 1.0), ([4.0, 0.0], 2.0), ([0.0, 4.0], 3.0), ([0.0, 0.0], 4.0)] {
                record.geometry.push_vertex(dimension, point, Some(height));
            }
        }
        record.geometry.lines.end_line();
        record.geometry.push_vertex(Dimension::Polygon, [0.0, 0.0], Some(1.0));
        record.geometry.end_ring();
        record.geometry.polygons.end_polygon();
        let mut bytes = Vec::new();
        record.encode(&mut bytes);
        assert_eq!(Record::decode(&mut &bytes[..], &Some).unwrap(), record);
        assert!((0..bytes.len()).all(|end| Record::decode(&mut &bytes[..end], &Some).is_err()));
    }
}
