//! Reads ISO's well-known binary and PostGIS's extended form. Arcs are divided into segments.

use geometry::{Dimension, Geometry};
use taskbag_clipper::Point;

use super::codes::Class;
use crate::error::{REPAIR, ReadError};
use crate::limits::MAX_NESTING;
use crate::read::vertices::{self, Vertex};

const EXTENDED_Z: u32 = 1 << 31;
const EXTENDED_M: u32 = 1 << 30;
const EXTENDED_SRID: u32 = 1 << 29;

/// Reads one geometry after another.
#[derive(Default)]
pub struct WkbReader {
    /// Whether any geometry had M values, which are dropped.
    pub met_measures: bool,
}

/// What the first bytes of a geometry say.
#[derive(Clone, Copy)]
struct Head {
    class: Class,
    is_big_endian: bool,
    has_height: bool,
    vertex_bytes: usize,
}

impl WkbReader {
    /// Adds the parts of the geometry in `bytes` to `geometry`.
    #[inline]
    pub fn read(&mut self, mut bytes: &[u8], geometry: &mut Geometry) -> Result<(), ReadError> {
        self.geometry(&mut bytes, geometry, 0)?;
        if bytes.is_empty() { Ok(()) } else { Err(invalid("has bytes after its end")) }
    }

    fn geometry(&mut self, bytes: &mut &[u8], geometry: &mut Geometry, depth: usize) -> Result<(), ReadError> {
        let head = self.head(bytes)?;
        match head.class {
            Class::Point => vertices::push(geometry, Dimension::Point, head.vertex(take(bytes, head.vertex_bytes)?))?,
            Class::LineString | Class::CircularString | Class::CompoundCurve => {
                self.curve(head, bytes, geometry, Dimension::Line)?;
            }
            Class::Polygon | Class::CurvePolygon => {
                for _ in 0..head.number(bytes)? {
                    let straight = Head { class: Class::LineString, ..head };
                    let ring = if head.class == Class::Polygon { straight } else { self.head(bytes)? };
                    self.curve(ring, bytes, geometry, Dimension::Polygon)?;
                }
                geometry.polygons.end_polygon();
            }
            Class::Collection if depth == MAX_NESTING => return Err(invalid("nests collections too deeply")),
            Class::Collection => {
                geometry.is_multi = true;
                for _ in 0..head.number(bytes)? {
                    self.geometry(bytes, geometry, depth + 1)?;
                }
            }
        }
        Ok(())
    }

    /// Reads a line or a ring.
    fn curve(
        &mut self,
        head: Head,
        bytes: &mut &[u8],
        geometry: &mut Geometry,
        dimension: Dimension,
    ) -> Result<(), ReadError> {
        match head.class {
            Class::LineString if head.vertex_bytes == size_of::<Point>() && !head.is_big_endian => {
                let (points, _) = head.vertex_list(bytes)?.as_chunks::<{ size_of::<Point>() }>();
                return vertices::push_path(geometry, dimension, points.iter().map(|&point| bytemuck::cast(point)));
            }
            Class::LineString => {
                for vertex in head.vertices(bytes)? {
                    vertices::push(geometry, dimension, vertex)?;
                }
            }
            Class::CompoundCurve => {
                for index in 0..head.number(bytes)? {
                    section(self.head(bytes)?, bytes, geometry, dimension, index > 0)?;
                }
            }
            _ => section(head, bytes, geometry, dimension, false)?,
        }
        vertices::end_path(geometry, dimension);
        Ok(())
    }

    #[inline]
    fn head(&mut self, bytes: &mut &[u8]) -> Result<Head, ReadError> {
        let is_big_endian = match take(bytes, 1)? {
            [0] => true,
            [1] => false,
            _ => return Err(invalid("does not start with a byte order")),
        };
        let word = number(bytes, is_big_endian)?;
        if word & EXTENDED_SRID != 0 {
            take(bytes, 4)?;
        }
        let code = word & !(EXTENDED_Z | EXTENDED_M | EXTENDED_SRID);
        let class = Class::of(code % 1000).filter(|_| code < 4000);
        let class = class.ok_or_else(|| invalid(&format!("has the unknown type {code}")))?;
        let has_height = word & EXTENDED_Z != 0 || matches!(code / 1000, 1 | 3);
        let has_measure = word & EXTENDED_M != 0 || code >= 2000;
        self.met_measures |= has_measure;
        let vertex_bytes = 8 * (2 + usize::from(has_height) + usize::from(has_measure));
        Ok(Head { class, is_big_endian, has_height, vertex_bytes })
    }
}

fn section(
    head: Head,
    bytes: &mut &[u8],
    geometry: &mut Geometry,
    dimension: Dimension,
    continues: bool,
) -> Result<(), ReadError> {
    if !matches!(head.class, Class::LineString | Class::CircularString) {
        return Err(invalid("has a curve with a part that is no line"));
    }
    let section = Vec::from_iter(head.vertices(bytes)?);
    vertices::push_section(geometry, dimension, &section, head.class == Class::CircularString, continues)
}

impl Head {
    #[inline]
    fn number(self, bytes: &mut &[u8]) -> Result<u32, ReadError> {
        number(bytes, self.is_big_endian)
    }

    /// Takes a count and that many vertices.
    #[inline]
    fn vertices<'a>(self, bytes: &mut &'a [u8]) -> Result<impl Iterator<Item = Vertex> + use<'a>, ReadError> {
        Ok(self.vertex_list(bytes)?.chunks_exact(self.vertex_bytes).map(move |vertex| self.vertex(vertex)))
    }

    /// The same, as their bytes.
    #[inline]
    fn vertex_list<'a>(self, bytes: &mut &'a [u8]) -> Result<&'a [u8], ReadError> {
        let length = (self.number(bytes)? as usize).saturating_mul(self.vertex_bytes);
        take(bytes, length)
    }

    #[inline(always)]
    fn vertex(self, bytes: &[u8]) -> Vertex {
        let (numbers, _) = bytes.as_chunks::<8>();
        let read = |index: usize| match self.is_big_endian {
            true => f64::from_be_bytes(numbers[index]),
            false => f64::from_le_bytes(numbers[index]),
        };
        ([read(0), read(1)], self.has_height.then(|| read(2)))
    }
}

#[inline]
fn number(bytes: &mut &[u8], is_big_endian: bool) -> Result<u32, ReadError> {
    let (&word, rest) = bytes.split_first_chunk().ok_or_else(ends_early)?;
    *bytes = rest;
    Ok(if is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) })
}

#[inline]
fn take<'a>(bytes: &mut &'a [u8], length: usize) -> Result<&'a [u8], ReadError> {
    bytes.split_off(..length).ok_or_else(ends_early)
}

fn ends_early() -> ReadError {
    invalid("ends early")
}

#[cold]
fn invalid(problem: &str) -> ReadError {
    ReadError::new(format!("its WKB geometry {problem}; {REPAIR}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wkb(code: u32, counts: &[u32], numbers: &[f64]) -> Vec<u8> {
        let words = [code].into_iter().chain(counts.iter().copied()).flat_map(u32::to_be_bytes);
        [0].into_iter().chain(words).chain(numbers.iter().flat_map(|number| number.to_be_bytes())).collect()
    }

    fn read(bytes: &[u8]) -> Result<(Geometry, bool), ReadError> {
        let (mut reader, mut geometry) = (WkbReader::default(), Geometry::default());
        reader.read(bytes, &mut geometry).map(|()| (geometry, reader.met_measures))
    }

    #[test]
    fn both_dialects_keep_heights_and_report_measures() {
        let extended = wkb(1 | EXTENDED_Z | EXTENDED_M | EXTENDED_SRID, &[4326], &[1.0, 2.0, 3.0, 4.0]);
        for bytes in [extended, wkb(3001, &[], &[1.0, 2.0, 3.0, 4.0])] {
            let (point, met_measures) = read(&bytes).unwrap();
            assert_eq!((point.points, &point.heights[0], met_measures), (vec![[1.0, 2.0]], &vec![3.0], true));
        }
    }

    #[test]
    fn an_empty_point_is_null_and_half_a_point_is_an_error() {
        assert!(read(&wkb(1, &[], &[f64::NAN; 2])).unwrap().0.is_empty());
        assert!(read(&wkb(1, &[], &[f64::NAN, 1.0])).is_err());
    }

    #[test]
    fn a_curved_polygon_is_divided_into_segments() {
        let arc = wkb(8, &[3], &[-1.0, 0.0, 0.0, 1.0, 1.0, 0.0]);
        let chord = wkb(2, &[2], &[1.0, 0.0, -1.0, 0.0]);
        let (half_disc, _) = read(&[wkb(10, &[1], &[]), wkb(9, &[2], &[]), arc, chord].concat()).unwrap();
        assert!((half_disc.polygons.area() - std::f64::consts::FRAC_PI_2).abs() < 1e-3);
    }

    #[test]
    fn false_counts_and_endless_nesting_are_errors() {
        assert!(read(&wkb(2, &[u32::MAX], &[1.0, 2.0])).is_err());
        assert!(read(&wkb(3, &[u32::MAX], &[])).is_err());
        assert!(read(&wkb(7, &[1], &[]).repeat(100_000)).is_err());
    }
}
