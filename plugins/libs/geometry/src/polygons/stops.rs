//! The points where boundaries meet, in order along each boundary.

use std::ops::ControlFlow;

use taskbag_clipper::{Bounds, Point};

use crate::node::Side;
use crate::prepared::Prepared;
use crate::ring::Ring;
use crate::segment::{Contact, crossing_point, progress, side};

/// The index of the subject among the shapes. The others are its operands.
pub const SUBJECT: usize = 0;

/// The index of a shape, and of one of its rings.
pub type RingId = (usize, usize);

/// The progress of a stop at the first vertex of its edge.
const AT_VERTEX: f64 = f64::NEG_INFINITY;

/// A point of a ring at which the result's boundary may turn onto another ring.
pub struct Stop<'a> {
    pub id: RingId,
    pub ring: &'a Ring,
    pub point: Point,
    pub edge: usize,
    /// Increases along the edge.
    progress: f64,
    /// The side that the ring goes to, if it crosses an edge here. Any other stop is exactly at an input vertex.
    crosses_to: Option<Side>,
}

impl<'a> Stop<'a> {
    fn on_edge(id: RingId, ring: &'a Ring, edge: usize, point: Point, crosses_to: Option<Side>) -> Self {
        Self { id, ring, point, edge, progress: progress(ring.edge(edge), point)[0], crosses_to }
    }

    fn touch(id: RingId, ring: &'a Ring, edge: usize, point: Point) -> Self {
        let at_vertex = |edge| Self { id, ring, point, edge, progress: AT_VERTEX, crosses_to: None };
        match ring.edge(edge) {
            [start, _] if point == start => at_vertex(edge),
            [_, end] if point == end => at_vertex(if edge + 1 == ring.points().len() { 0 } else { edge + 1 }),
            _ => Self::on_edge(id, ring, edge, point, None),
        }
    }

    /// Whether this comes before `other` on their ring.
    pub fn is_before(&self, other: &Self) -> bool {
        (self.edge, self.progress) < (other.edge, other.progress)
    }

    /// The vertices before and after it.
    fn neighbours(&self) -> [Point; 2] {
        let [start, end] = self.ring.edge(self.edge);
        let previous = self.edge.checked_sub(1).unwrap_or(self.ring.points().len() - 1);
        [if self.progress == AT_VERTEX { self.ring.points()[previous] } else { start }, end]
    }

    /// Where the ring lies before the stop and after it, in relation to `others`. Their interior is on the left.
    pub fn sides<'r, I: Iterator<Item = &'r Prepared<'r>>>(&self, others: impl FnOnce() -> I) -> [Side; 2] {
        if let Some(after) = self.crosses_to {
            return [if after == Side::Left { Side::Right } else { Side::Left }, after];
        }
        for other in others() {
            let node = other.node_at(self.point);
            match self.neighbours().map(|vertex| node.side_of(vertex)) {
                // The step to the previous vertex runs against the ring.
                [Some(Side::Along { is_outgoing }), Some(after)] => {
                    return [Side::Along { is_outgoing: !is_outgoing }, after];
                }
                [Some(before), Some(after)] => return [before, after],
                _ if other.surrounds(self.point) => return [Side::Left; 2],
                _ => {}
            }
        }
        [Side::Right; 2]
    }
}

/// The stops of some shapes, sorted by ring and along each.
pub struct Stops<'a>(Vec<Stop<'a>>);

impl<'a> Stops<'a> {
    /// Finds where the subject meets its operands. Returns `None` if rounding leaves their order uncertain.
    pub fn between(shapes: &[&'a Prepared<'_>]) -> Option<Self> {
        let mut stops = Self(Vec::new());
        for (operand, shape) in shapes.iter().enumerate().skip(1) {
            _ = shapes[SUBJECT].ring_pairs(shape, |own, others| stops.add(shapes, (SUBJECT, own), (operand, others)));
        }
        stops.sorted()
    }

    /// Adds the points in `window` where two rings of one shape touch. Returns `None` if none of them is new.
    pub fn with_inner_touches(mut self, shapes: &[&'a Prepared<'_>], window: Bounds) -> Option<Self> {
        let known = self.0.len();
        for (index, shape) in shapes.iter().enumerate() {
            for first in shape.ring_tree().find(window) {
                shape.ring_tree().for_each(shape.rings()[first].bounds().intersection(window), |second| {
                    if first < second {
                        _ = self.add(shapes, (index, first), (index, second));
                    }
                });
            }
        }
        self.sorted().filter(|stops| stops.0.len() > known)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_ring(&self, ring: RingId) -> bool {
        self.0.binary_search_by_key(&ring, |stop| stop.id).is_ok()
    }

    /// The stops of each ring that has any.
    pub fn by_ring(&self) -> impl Iterator<Item = &[Stop<'a>]> {
        self.0.chunk_by(|a, b| a.id == b.id)
    }

    fn add(&mut self, shapes: &[&'a Prepared<'_>], first: RingId, second: RingId) -> ControlFlow<()> {
        let [a, b] = [first, second].map(|(shape, ring)| &shapes[shape].rings()[ring]);
        a.contacts(b, |of_a, of_b, contact| {
            let mut touch = |at| self.add_touch(Stop::touch(first, a, of_a, at), Stop::touch(second, b, of_b, at));
            match contact {
                Contact::Touch(at) => touch(at),
                Contact::Overlap(from, to) => [from, to].into_iter().for_each(touch),
                Contact::Cross => {
                    let point = crossing_point(a.edge(of_a), b.edge(of_b));
                    let a_enters = side(b.edge(of_b), a.edge(of_a)[1]) > 0.0;
                    let goes_to = |enters| Some(if enters { Side::Left } else { Side::Right });
                    self.0.push(Stop::on_edge(first, a, of_a, point, goes_to(a_enters)));
                    self.0.push(Stop::on_edge(second, b, of_b, point, goes_to(!a_enters)));
                }
            }
            ControlFlow::Continue(())
        })
    }

    /// A shared border needs stops only at its ends. A ring that is shared all the way round gets one at its start.
    fn add_touch(&mut self, a: Stop<'a>, b: Stop<'a>) {
        let (of_a, [before, after]) = (a.neighbours(), b.neighbours());
        if a.edge == 0 || (of_a != [before, after] && of_a != [after, before]) {
            self.0.extend([a, b]);
        }
    }

    fn sorted(mut self) -> Option<Self> {
        self.0.sort_unstable_by(|a, b| (a.id, a.edge).cmp(&(b.id, b.edge)).then(a.progress.total_cmp(&b.progress)));
        let coincide = |a: &Stop<'_>, b: &Stop<'_>| (a.id, a.edge, a.progress) == (b.id, b.edge, b.progress);
        self.0.dedup_by(|a, b| coincide(a, b) && a.crosses_to.is_none() && b.crosses_to.is_none());
        self.0.is_sorted_by(|a, b| !coincide(a, b)).then_some(self)
    }
}
