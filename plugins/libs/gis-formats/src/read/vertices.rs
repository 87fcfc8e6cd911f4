//! Adds the vertices of a binary format to a geometry, and checks them.

use geometry::{Dimension, Geometry};
use taskbag_clipper::Point;

use super::arc;
use crate::error::{REPAIR, ReadError, check_vertices};

/// A position, and its height if it has one.
pub type Vertex = (Point, Option<f64>);

/// Adds a vertex. These formats spell an empty point, and a missing height, as NaN.
#[inline(always)]
pub fn push(geometry: &mut Geometry, dimension: Dimension, (point, height): Vertex) -> Result<(), ReadError> {
    if point[0].is_finite() && point[1].is_finite() {
        geometry.push_vertex(dimension, point, height.filter(|height| height.is_finite()));
    } else if dimension != Dimension::Point || !point.iter().all(|number| number.is_nan()) {
        return Err(not_finite());
    }
    Ok(())
}

/// Adds a whole line or ring that has no heights, and ends it.
#[inline]
pub fn push_path(
    geometry: &mut Geometry,
    dimension: Dimension,
    points: impl Iterator<Item = Point> + Clone,
) -> Result<(), ReadError> {
    if !points.clone().fold(true, |are_finite, [x, y]| are_finite & x.is_finite() & y.is_finite()) {
        return Err(not_finite());
    }
    match dimension {
        Dimension::Polygon => geometry.polygons.push_ring(points),
        _ => geometry.lines.push_line(points),
    }
    Ok(())
}

#[cold]
fn not_finite() -> ReadError {
    ReadError::new(format!("a coordinate is not a finite number; {REPAIR}"))
}

/// Adds a section of a curve. Its first vertex is left out if the section `continues` another.
pub fn push_section(
    geometry: &mut Geometry,
    dimension: Dimension,
    vertices: &[Vertex],
    is_circular: bool,
    continues: bool,
) -> Result<(), ReadError> {
    let Some((&first, rest)) = vertices.split_first() else { return Ok(()) };
    if !vertices.iter().flat_map(|(point, _)| point).all(|number| number.is_finite()) {
        return Err(not_finite());
    }
    if !continues {
        push(geometry, dimension, first)?;
    }
    if !is_circular {
        return rest.iter().try_for_each(|&vertex| push(geometry, dimension, vertex));
    }
    if vertices.len().is_multiple_of(2) {
        return Err(ReadError::new(format!("a circular string has an even number of points; {REPAIR}")));
    }
    let mut points = Vec::new();
    for three in vertices.windows(3).step_by(2) {
        points.clear();
        arc::through([three[0].0, three[1].0, three[2].0], &mut points);
        let to_middle = points.iter().position(|&point| point == three[1].0).map_or(0, |index| index + 1);
        let (first_half, second_half) = points.split_at(to_middle);
        push_with_even_slope(geometry, dimension, first_half, three[0].1.zip(three[1].1))?;
        push_with_even_slope(geometry, dimension, second_half, three[1].1.zip(three[2].1))?;
        check_vertices(geometry.vertices_mut(dimension).len())?;
    }
    Ok(())
}

/// `heights` are those of the vertex before `points`, and of their last.
fn push_with_even_slope(
    geometry: &mut Geometry,
    dimension: Dimension,
    points: &[Point],
    heights: Option<(f64, f64)>,
) -> Result<(), ReadError> {
    for (index, &point) in points.iter().enumerate() {
        let share_left = (points.len() - 1 - index) as f64 / points.len() as f64;
        push(geometry, dimension, (point, heights.map(|(from, to)| to - (to - from) * share_left)))?;
    }
    Ok(())
}

/// Ends the line or ring being built.
#[inline]
pub fn end_path(geometry: &mut Geometry, dimension: Dimension) {
    match dimension {
        Dimension::Point => {}
        Dimension::Line => geometry.lines.end_line(),
        Dimension::Polygon => geometry.end_ring(),
    }
}
