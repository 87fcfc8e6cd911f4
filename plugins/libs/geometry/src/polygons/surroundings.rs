//! The part of some shapes that lies around a subject, without the edges that they share.

use taskbag_clipper::{Bounds, Point};

use super::shared_edges::{Key, UnsharedEdges, chains, point};
use crate::box_tree::BoxTree;
use crate::engine::Path;
use crate::prepared::Prepared;
use crate::segment::{bounds, contact, winding};

/// The window's margin is the larger of these fractions of the subject's size and of its coordinates. Rounding by the
/// engine outside the window then cannot reach the subject.
const MARGIN_OF_SIZE: f64 = 1e-3;
const MARGIN_OF_COORDINATES: f64 = 1e-11;

/// What some shapes cover within a window.
pub struct Surroundings<'a> {
    shapes: &'a [&'a Prepared<'a>],
    tree: BoxTree,
    window: Bounds,
    /// The [`UnsharedEdges`] that meet the window, sorted.
    edges: Vec<[Key; 2]>,
}

impl<'a> Surroundings<'a> {
    pub fn around(subject: Bounds, shapes: &'a [&'a Prepared<'a>]) -> Self {
        let window = widen(subject);
        let mut unshared = UnsharedEdges::new();
        for shape in shapes {
            shape.for_each_edge(window, |edge| unshared.add(edge));
        }
        let edges = unshared.into_sorted_edges();
        Self { shapes, tree: BoxTree::new(shapes.iter().map(|shape| shape.bounds()).collect()), window, edges }
    }

    /// How many of the shapes cover `point`.
    pub fn winding(&self, point: Point) -> i32 {
        let mut count = 0;
        self.tree.for_each(Bounds::at(point), |shape| count += i32::from(self.shapes[shape].surrounds(point)));
        count
    }

    /// Whether any edge that is left has a point in `subject`.
    pub fn has_edge_on(&self, subject: &Prepared<'_>) -> bool {
        self.edges.iter().map(|edge| edge.map(point)).any(|edge| {
            let (window, mut meets) = (bounds(edge), false);
            subject.for_each_edge(window, |own| meets |= contact(own, edge).is_some());
            meets || subject.surrounds(edge[0])
        })
    }

    /// Closed paths that, within the window, wind around each point as often as the shapes cover it.
    pub fn paths(&self) -> Vec<Path> {
        let frame = corners(widen(self.window));
        // From a point outside the window, the straight line to this corner stays outside.
        let corner = |[x, y]: Point| if x < self.window.min[0] || y < self.window.min[1] { 0 } else { 2 };
        let mut paths = self.chains();
        for path in &mut paths {
            let (first, last) = (path[0], path[path.len() - 1]);
            if first != last {
                let count = if corner(last) == corner(first) { 1 } else { 3 };
                path.extend(frame.iter().cycle().skip(corner(last)).take(count));
            }
        }
        // Closing the chains has changed the winding number by the same amount all over the window.
        let probe = self.window.center();
        let around_probe = |path: &Path| -> i32 {
            path.iter().zip(path.iter().cycle().skip(1)).map(|(&start, &end)| winding([start, end], probe)).sum()
        };
        let missing_turns = self.winding(probe) - paths.iter().map(around_probe).sum::<i32>();
        let turn: Path = if missing_turns > 0 { frame.to_vec() } else { frame.into_iter().rev().collect() };
        paths.extend(std::iter::repeat_n(turn, missing_turns.unsigned_abs() as usize));
        paths
    }

    /// Joins the edges end to end. As many edges leave a point in the window as reach it, so each chain either closes
    /// or has both ends outside.
    fn chains(&self) -> Vec<Path> {
        let mut ends: Vec<Key> = self.edges.iter().map(|edge| edge[1]).collect();
        ends.sort_unstable();
        let mut starts: Vec<Key> = self.edges.iter().map(|edge| edge[0]).collect();
        // Start with the points that no edge leads to, and leave the points in the window for last.
        let is_in_window = |start: Key| self.window.contains(Bounds::at(point(start)));
        starts.sort_by_cached_key(|&start| (is_in_window(start), ends.binary_search(&start).is_ok()));
        chains(&self.edges, starts)
    }
}

/// Anticlockwise from the south-west.
pub fn corners(Bounds { min, max }: Bounds) -> [Point; 4] {
    [min, [max[0], min[1]], max, [min[0], max[1]]]
}

/// The box with a margin.
pub fn widen(Bounds { min, max }: Bounds) -> Bounds {
    let margin = |axis: usize| {
        let largest = min[axis].abs().max(max[axis].abs());
        ((max[axis] - min[axis]) * MARGIN_OF_SIZE).max(largest * MARGIN_OF_COORDINATES)
    };
    Bounds { min: [0, 1].map(|axis| min[axis] - margin(axis)), max: [0, 1].map(|axis| max[axis] + margin(axis)) }
}
