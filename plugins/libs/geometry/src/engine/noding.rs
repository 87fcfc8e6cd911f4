//! Adds vertices to rings until they meet only at vertices.

use std::convert::Infallible;
use std::ops::ControlFlow;

use taskbag_clipper::{Bounds, Point};

use crate::box_tree::BoxTree;
use crate::ring::Ring;
use crate::segment::{Contact, Segment, bounds, crossing_point, progress, side};

/// A rounded crossing moves its edges, which may then cross others. That seldom goes on for long.
const MAX_ROUNDS: usize = 8;
/// A vertex is as good as on an edge within this fraction of its coordinates: a few units in the last place.
const MAX_DISTANCE: f64 = 2.0 * f64::EPSILON;

/// Rings whose edges are either the same, or share at most an end.
pub struct NodedRings {
    pub rings: Vec<Ring>,
    pub tree: BoxTree,
    /// For each ring, its first vertex and those where it meets a ring, in order.
    pub nodes: Vec<Vec<usize>>,
}

impl NodedRings {
    /// Returns `None` if new crossings keep appearing.
    pub fn new(mut rings: Vec<Ring>) -> Option<Self> {
        // A new vertex is always within the box of its edge, so the rings keep their boxes.
        let tree = BoxTree::new(rings.iter().map(Ring::bounds).collect());
        for _ in 0..MAX_ROUNDS {
            let Contacts { mut nodes, cuts, .. } = Contacts::among(&rings, &tree);
            if cuts.iter().all(Vec::is_empty) {
                for of_ring in &mut nodes {
                    of_ring.sort_unstable();
                    of_ring.dedup();
                }
                return Some(Self { rings, tree, nodes });
            }
            for (ring, cuts) in rings.iter_mut().zip(cuts).filter(|(_, cuts)| !cuts.is_empty()) {
                *ring = with_vertices(ring, cuts);
            }
        }
        None
    }
}

/// Where each ring meets a ring.
struct Contacts<'a> {
    rings: &'a [Ring],
    /// At these vertices.
    nodes: Vec<Vec<usize>>,
    /// At these points of these edges.
    cuts: Vec<Vec<(usize, Point)>>,
}

impl<'a> Contacts<'a> {
    fn among(rings: &'a [Ring], tree: &BoxTree) -> Self {
        let mut found = Self { rings, nodes: vec![vec![0]; rings.len()], cuts: vec![Vec::new(); rings.len()] };
        for (index, ring) in rings.iter().enumerate() {
            _ = ring.self_contacts(|early, late, contact| found.add([(index, early), (index, late)], contact));
            tree.for_each(ring.bounds(), |other| {
                if index < other {
                    _ = ring.contacts(&rings[other], |a, b, contact| found.add([(index, a), (other, b)], contact));
                }
            });
        }
        found
    }

    /// Each edge is given by its ring and its index there.
    fn add(&mut self, edges: [(usize, usize); 2], contact: Contact) -> ControlFlow<Infallible> {
        let (point, second_point) = match contact {
            Contact::Cross => (meeting_point(edges.map(|(ring, edge)| self.rings[ring].edge(edge))), None),
            Contact::Touch(at) => (at, None),
            Contact::Overlap(from, to) => (from, Some(to)),
        };
        for point in [point].into_iter().chain(second_point) {
            for (ring, edge) in edges {
                match self.rings[ring].edge(edge).iter().position(|&end| end == point) {
                    Some(end) => self.nodes[ring].push((edge + end) % self.rings[ring].points().len()),
                    None => self.cuts[ring].push((edge, point)),
                }
            }
        }
        ControlFlow::Continue(())
    }
}

/// Where to join two edges that cross. An end of one that is nearly on the other leaves no sliver.
fn meeting_point([a, b]: [Segment; 2]) -> Point {
    let is_nearly_on = |&(point, edge @ [start, end]): &(Point, Segment)| {
        let scale = ((end[0] - start[0]) * point[1]).abs() + ((end[1] - start[1]) * point[0]).abs();
        bounds(edge).contains(Bounds::at(point)) && side(edge, point).abs() <= MAX_DISTANCE * scale
    };
    let end = [(a[0], b), (a[1], b), (b[0], a), (b[1], a)].into_iter().find(is_nearly_on);
    end.map_or_else(|| crossing_point(a, b), |(point, _)| point)
}

fn with_vertices(ring: &Ring, mut cuts: Vec<(usize, Point)>) -> Ring {
    let place = |&(edge, point): &(usize, Point)| (edge, progress(ring.edge(edge), point));
    cuts.sort_by(|a, b| place(a).partial_cmp(&place(b)).unwrap_or(std::cmp::Ordering::Equal));
    let (mut points, mut copied) = (Vec::with_capacity(ring.points().len() + cuts.len()), 0);
    for (edge, point) in cuts {
        points.extend_from_slice(&ring.points()[copied..edge + 1]);
        points.push(point);
        copied = edge + 1;
    }
    points.extend_from_slice(&ring.points()[copied..]);
    Ring::as_given(&points)
}
