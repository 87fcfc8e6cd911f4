//! Writes ISO's well-known binary, little-endian.

use geometry::{Dimension, GeometryRef, GeometryType};
use taskbag_clipper::Point;

use crate::write::path::Path;

/// Appends a geometry, or nothing if it is null.
#[inline]
pub fn write(out: &mut Vec<u8>, geometry: GeometryRef<'_>) {
    match geometry.points {
        [point] if geometry.vertex_count() == 1 && !geometry.is_multi && !geometry.has_heights() => {
            head(out, GeometryType::Point, false);
            position(out, *point);
        }
        _ => write_parts(out, geometry),
    }
}

fn write_parts(out: &mut Vec<u8>, geometry: GeometryRef<'_>) {
    let Some(geometry_type) = geometry.geometry_type() else { return };
    let has_heights = geometry.has_heights();
    if geometry_type.is_multi() {
        head(out, geometry_type, has_heights);
        count(out, geometry.dimensions().map(|dimension| geometry.part_count(dimension)).sum());
    }
    for dimension in Dimension::ALL {
        for part in 0..geometry.part_count(dimension) {
            head(out, GeometryType::of(dimension, false), has_heights);
            let paths = Path::as_given(geometry, dimension, part);
            if dimension == Dimension::Polygon {
                count(out, paths.len());
            }
            for path in paths {
                if dimension != Dimension::Point {
                    count(out, path.points().len());
                }
                vertices(out, path, dimension);
            }
        }
    }
}

#[inline]
fn vertices(out: &mut Vec<u8>, path: Path<'_>, dimension: Dimension) {
    let Some(heights) = path.heights() else {
        // Wasm is little-endian too.
        out.extend_from_slice(bytemuck::cast_slice(path.given_points()));
        if dimension == Dimension::Polygon {
            position(out, path.given_points()[0]);
        }
        return;
    };
    for (point, height) in path.points().zip(heights) {
        position(out, point);
        out.extend_from_slice(&height.to_le_bytes());
    }
}

#[inline]
fn position(out: &mut Vec<u8>, point: Point) {
    out.extend_from_slice(point.map(f64::to_le_bytes).as_flattened());
}

#[inline]
fn head(out: &mut Vec<u8>, geometry_type: GeometryType, has_heights: bool) {
    out.push(1);
    out.extend_from_slice(&(geometry_type as u32 + if has_heights { 1000 } else { 0 }).to_le_bytes());
}

#[inline]
fn count(out: &mut Vec<u8>, count: usize) {
    out.extend_from_slice(&(count as u32).to_le_bytes());
}
