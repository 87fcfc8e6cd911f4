//! Validity and repair of any geometry.

use taskbag_clipper::Point;

use crate::model::{Dimension, Geometry, GeometryRef};
use crate::repair::repair;
use crate::validity::{Flaw, Invalid, is_usable, validate};

/// Finds a reason why `geometry` is invalid by the OGC's rules, under which a line may cross itself.
pub fn validate_geometry(geometry: GeometryRef<'_>) -> Result<(), Invalid> {
    validate_points_and_lines(geometry)?;
    if geometry.polygons.is_empty() { Ok(()) } else { validate(geometry.polygons) }
}

fn validate_points_and_lines(geometry: GeometryRef<'_>) -> Result<(), Invalid> {
    if let Some(&at) = geometry.points.iter().chain(geometry.lines.points).find(|&&point| !is_usable(point)) {
        return Err(Invalid { flaw: Flaw::BadCoordinate, at });
    }
    if let Some(line) = geometry.lines.iter().find(|line| !has_length(line.iter().copied())) {
        return Err(Invalid { flaw: Flaw::LineWithoutLength, at: line[0] });
    }
    Ok(())
}

/// Makes `geometry` valid, and returns a flaw that it had. Nothing may be left of it.
///
/// Unusable vertices and lines without length are left out, and polygons are [repaired](repair). Vertices keep their
/// heights, and one that the repair adds takes the height of the vertex before it.
pub fn mend_geometry(geometry: &mut Geometry) -> Option<Invalid> {
    let broken = geometry.view();
    let invalid = validate_geometry(broken).err()?;
    let mut mended = Geometry { is_multi: broken.is_multi, ..Geometry::default() };
    let copy_usable = |dimension: Dimension, indices: std::ops::Range<usize>, mended: &mut Geometry| {
        for index in indices.filter(|&index| is_usable(broken.vertices(dimension)[index])) {
            let height = broken.has_heights().then(|| broken.height(dimension, index));
            mended.push_vertex(dimension, broken.vertices(dimension)[index], height);
        }
    };
    copy_usable(Dimension::Point, 0..broken.points.len(), &mut mended);
    let mut first = 0;
    for line in broken.lines.iter() {
        if has_length(line.iter().copied().filter(|&point| is_usable(point))) {
            copy_usable(Dimension::Line, first..first + line.len(), &mut mended);
            mended.lines.end_line();
        }
        first += line.len();
    }
    let is_valid = validate_points_and_lines(broken).is_err() && validate(broken.polygons).is_ok();
    mended.polygons = if is_valid { broken.polygons.to_shape() } else { repair(broken.polygons) };
    if broken.has_heights() {
        mended.heights[Dimension::Polygon as usize] = heights_of(mended.polygons.view().points(), broken);
    }
    *geometry = mended;
    Some(invalid)
}

fn has_length(mut line: impl Iterator<Item = Point>) -> bool {
    line.next().is_some_and(|first| line.any(|point| point != first))
}

/// The heights that `vertices` have in the polygons of `original`.
fn heights_of(vertices: &[Point], original: GeometryRef<'_>) -> Vec<f64> {
    let mut known = rustc_hash::FxHashMap::default();
    for (index, vertex) in original.polygons.points().iter().enumerate() {
        known.entry(vertex.map(f64::to_bits)).or_insert(original.height(Dimension::Polygon, index));
    }
    let mut height = original.height(Dimension::Polygon, 0);
    let next_height = |vertex: &Point| {
        height = known.get(&vertex.map(f64::to_bits)).copied().unwrap_or(height);
        height
    };
    vertices.iter().map(next_height).collect()
}
