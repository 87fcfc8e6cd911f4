//! The vertices of a point, a line or a ring, in the order in which they are written.

use std::ops::Range;

use geometry::{Dimension, GeometryRef};
use taskbag_clipper::{Point, signed_area};

/// One point, line or ring of a geometry.
#[derive(Clone, Copy)]
pub struct Path<'a> {
    points: &'a [Point],
    /// The heights from its first vertex on, if the geometry has any. Missing ones are zero.
    heights: Option<&'a [f64]>,
    is_ring: bool,
    is_reversed: bool,
}

impl<'a> Path<'a> {
    /// The paths of a geometry's part: a point, a line, or a polygon's shell and then its holes. A shell runs
    /// anticlockwise, and a hole clockwise.
    pub fn of_part(geometry: GeometryRef<'a>, dimension: Dimension, part: usize) -> impl Iterator<Item = Self> {
        Self::as_given(geometry, dimension, part).enumerate().map(|(index, path)| {
            let is_reversed = path.is_ring && (signed_area(path.points) >= 0.0) != (index == 0);
            Self { is_reversed, ..path }
        })
    }

    /// The same paths, but each ring keeps its direction.
    #[inline]
    pub fn as_given(
        geometry: GeometryRef<'a>,
        dimension: Dimension,
        part: usize,
    ) -> impl ExactSizeIterator<Item = Self> {
        let paths = match dimension {
            Dimension::Polygon => between(geometry.polygons.polygon_ends(), part),
            _ => part..part + 1,
        };
        paths.map(move |path| {
            let range = match dimension {
                Dimension::Point => path..path + 1,
                Dimension::Line => between(geometry.lines.ends, path),
                Dimension::Polygon => between(geometry.polygons.ring_ends(), path),
            };
            let heights = geometry.heights[dimension as usize].get(range.start..).unwrap_or_default();
            let (points, is_ring) = (&geometry.vertices(dimension)[range], dimension == Dimension::Polygon);
            Self { points, heights: geometry.has_heights().then_some(heights), is_ring, is_reversed: false }
        })
    }

    /// A single position with no height.
    pub fn at(point: &'a Point) -> Self {
        Self { points: std::slice::from_ref(point), heights: None, is_ring: false, is_reversed: false }
    }

    /// The same, but a ring runs the other way.
    pub fn with_ring_reversed(self) -> Self {
        Self { is_reversed: self.is_ring && !self.is_reversed, ..self }
    }

    /// Its points. A ring ends with its first again.
    #[inline]
    pub fn points(self) -> impl ExactSizeIterator<Item = Point> {
        self.indices().map(move |index| self.points[index])
    }

    /// Its points as its geometry holds them: never reversed, and without the end of a ring.
    pub fn given_points(self) -> &'a [Point] {
        self.points
    }

    /// The height of each of its [`points`](Self::points), if the geometry has heights.
    #[inline]
    pub fn heights(self) -> Option<impl Iterator<Item = f64>> {
        let heights = self.heights?;
        Some(self.indices().map(move |index| heights.get(index).copied().unwrap_or(0.0)))
    }

    #[inline]
    fn indices(self) -> impl ExactSizeIterator<Item = usize> {
        let length = self.points.len();
        (0..length + usize::from(self.is_ring)).map(move |step| {
            let index = if self.is_reversed { length - step } else { step };
            if index == length { 0 } else { index }
        })
    }
}

/// The range that ends at `ends[index]` and starts at the end before it.
fn between(ends: &[u32], index: usize) -> Range<usize> {
    index.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[index] as usize
}
