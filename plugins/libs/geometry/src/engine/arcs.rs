//! Joins parts of boundaries into rings.

use std::cmp::Ordering;
use std::ops::Range;

use taskbag_clipper::{Point, Shape};

use crate::segment::{compare_directions, precedes};

/// Paths that meet only at their ends, each with the interior on its left.
#[derive(Default)]
pub struct Arcs {
    points: Vec<Point>,
    ranges: Vec<Range<usize>>,
}

impl Arcs {
    /// Adds the arc from `start` through `vertices` to `end`, or its reverse. An end may repeat the vertex beside it.
    pub fn push(&mut self, start: Point, vertices: [&[Point]; 2], end: Point, is_reversed: bool) {
        let first = self.points.len();
        if vertices.into_iter().flatten().next() != Some(&start) {
            self.points.push(start);
        }
        vertices.into_iter().filter(|part| !part.is_empty()).for_each(|part| self.points.extend_from_slice(part));
        if self.points.last() != Some(&end) {
            self.points.push(end);
        }
        if is_reversed {
            self.points[first..].reverse();
        }
        if self.points.len() > first + 1 {
            self.ranges.push(first..self.points.len());
        }
    }

    /// The rings, as a polygon each. None passes twice through the end of an arc. Returns `None` if one does not close.
    pub fn into_rings(mut self) -> Option<Shape> {
        let points = &self.points;
        let mut sorted = Vec::from_iter(self.ranges.drain(..).map(|range| (points[range.start], range)));
        sorted.sort_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(Ordering::Equal));
        let starts: Vec<_>;
        (starts, self.ranges) = sorted.into_iter().unzip();
        let (mut rings, mut path) = (Shape::new(), Vec::new());
        let mut is_used = vec![false; starts.len()];
        // Where the path last left each point, which is known by the first of the arcs that start there.
        let mut places = vec![0; starts.len()];
        for first in 0..starts.len() {
            if is_used[first] {
                continue;
            }
            let (mut at, mut onward) = (first, starting_at(&starts, starts[first]));
            while !std::mem::replace(&mut is_used[at], true) {
                let (&end, rest) = self.arc(at).split_last()?;
                places[onward.start] = path.len();
                path.extend_from_slice(rest);
                onward = starting_at(&starts, end);
                at = self.leftmost(onward.clone(), *rest.last()?, end)?;
                if path.get(places[onward.start]) == Some(&end) {
                    rings.push_polygon([path.drain(places[onward.start]..)]);
                }
            }
            if at != first {
                return None;
            }
        }
        Some(rings)
    }

    fn arc(&self, index: usize) -> &[Point] {
        &self.points[self.ranges[index].clone()]
    }

    /// The sharpest left turn for a path that has come from `previous` to `at`. It keeps apart areas that only touch.
    fn leftmost(&self, onward: Range<usize>, previous: Point, at: Point) -> Option<usize> {
        let is_clockwise_of_path = |next| compare_directions(at, next, previous).is_lt();
        onward.max_by(|&a, &b| {
            let (a, b) = (self.arc(a)[1], self.arc(b)[1]);
            is_clockwise_of_path(a).cmp(&is_clockwise_of_path(b)).then_with(|| compare_directions(at, a, b))
        })
    }
}

/// The arcs that start at `point`, given the start of each in order.
fn starting_at(starts: &[Point], point: Point) -> Range<usize> {
    let first = starts.partition_point(|&start| precedes(start, point));
    first..first + starts[first..].iter().take_while(|&&start| start == point).count()
}
