//! One ring, indexed for searches among its edges.

use std::convert::Infallible;
use std::ops::{ControlFlow, Range};

use taskbag_clipper::{Bounds, Point};

use crate::node::{Node, Side};
use crate::run_index::{RayHit, RunIndex, enclose};
use crate::segment::{Contact, Segment, bounds, contact, passes_through, precedes, side, winding};

/// Longer runs mean fewer boxes, but looser ones.
const MAX_RUN_EDGES: usize = 12;

/// A ring without consecutive duplicate points, oriented so that its polygon's interior is on its left.
///
/// Edge `i` goes from point `i` to point `i + 1`. The edges are grouped into runs (monotone chains), whose points
/// only increase or only decrease, by x and then y. A run cannot intersect itself, and two runs are compared in one
/// pass, like a merge of sorted lists.
#[derive(Debug)]
pub struct Ring {
    /// The first point is repeated at the end.
    points: Vec<Point>,
    /// The first point of each run, and then the last point of the ring.
    run_starts: Vec<u32>,
    run_boxes: Vec<Bounds>,
    run_index: RunIndex,
    bounds: Bounds,
    pub(crate) polygon: usize,
    pub(crate) is_shell: bool,
}

impl Ring {
    /// Indexes a ring that stands alone. Panics if it has no points.
    pub fn shell(points: &[Point]) -> Self {
        Self::new(points, 0, true)
    }

    pub(crate) fn new(source: &[Point], polygon: usize, is_shell: bool) -> Self {
        Self { polygon, is_shell, ..Self::index(source, Some(is_shell)) }
    }

    /// Indexes a closed path that may cross itself, and keeps its direction.
    pub(crate) fn as_given(path: &[Point]) -> Self {
        Self::index(path, None)
    }

    fn index(source: &[Point], is_anticlockwise: Option<bool>) -> Self {
        let mut points = Vec::with_capacity(source.len() + 1);
        points.extend_from_slice(source);
        points.extend(source.first());
        points.dedup();
        let (mut run_starts, mut run_boxes) = cut_into_runs(&points);
        let edge_count = points.len() - 1;
        // The smallest point always starts a run, so only the runs' starts need comparing.
        let corners = run_starts[..run_boxes.len()].iter().map(|&start| start as usize);
        if is_anticlockwise.is_some_and(|wanted| turns_left_at_smallest(&points[..edge_count], corners) != wanted) {
            points.reverse();
            run_boxes.reverse();
            run_starts.reverse();
            run_starts.iter_mut().for_each(|start| *start = edge_count as u32 - *start);
        }
        let (run_index, bounds) = (RunIndex::over(&run_boxes), enclose(&run_boxes));
        Self { points, run_starts, run_boxes, run_index, bounds, polygon: 0, is_shell: true }
    }

    /// The points, without the closing one. There are as many edges.
    #[inline]
    pub fn points(&self) -> &[Point] {
        &self.points[..self.points.len() - 1]
    }

    /// One edge. Panics if there is no such edge.
    #[inline]
    pub fn edge(&self, index: usize) -> Segment {
        [self.points[index], self.points[index + 1]]
    }

    /// The smallest box around the ring.
    #[inline]
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Visits each edge whose box meets `window`, in order.
    #[inline]
    pub fn for_each_edge(&self, window: Bounds, mut visit: impl FnMut(Segment)) {
        let ControlFlow::<Infallible>::Continue(()) = self.run_index.search(&self.run_boxes, window, &mut |run| {
            self.run_edges(run).filter(|&edge| bounds(edge).intersects(window)).for_each(&mut visit);
            ControlFlow::Continue(())
        });
    }

    /// Breaks at the first edge whose box meets `window`.
    pub(crate) fn find_edge(&self, window: Bounds) -> ControlFlow<()> {
        self.run_index.search(&self.run_boxes, window, &mut |run| {
            let is_near = self.run_edges(run).any(|edge| bounds(edge).intersects(window));
            if is_near { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }

    /// Whether `inner` lies within this ring, given that they at most touch.
    pub fn surrounds(&self, inner: &Self) -> bool {
        let [start, next, ..] = inner.points[..] else { return false };
        match self.node_at(start).side_of(next) {
            Some(found) => (found == Side::Left) == self.is_shell,
            None => self.winding(start) != 0,
        }
    }

    /// The ring's contribution to the winding number at `point`. See [`winding`] for points on the ring.
    pub(crate) fn winding(&self, point: Point) -> i32 {
        let mut sum = 0;
        let ControlFlow::<Infallible>::Continue(()) = self.run_index.cast_ray(&self.run_boxes, point, &mut |hit| {
            sum += match hit {
                RayHit::East(runs) => self.winding_west_of(runs, point),
                RayHit::Around(run) => self.run_edges(run).map(|edge| winding(edge, point)).sum(),
            };
            ControlFlow::Continue(())
        });
        sum
    }

    /// Flips `is_inside` each time that a ray from `point` to the east crosses the ring. Breaks if it starts on the ring.
    #[inline]
    pub(crate) fn cross_eastwards(&self, point: Point, is_inside: &mut bool) -> ControlFlow<()> {
        self.run_index.cast_ray(&self.run_boxes, point, &mut |hit| {
            match hit {
                RayHit::East(runs) => *is_inside ^= self.winding_west_of(runs, point) != 0,
                RayHit::Around(run) => {
                    for edge in self.run_edges(run) {
                        if passes_through(edge, point) {
                            return ControlFlow::Break(());
                        }
                        *is_inside ^= winding(edge, point) != 0;
                    }
                }
            }
            ControlFlow::Continue(())
        })
    }

    /// What `runs` add to the winding number at a point that is west of them all. Only their two ends matter.
    #[inline]
    fn winding_west_of(&self, runs: Range<usize>, point: Point) -> i32 {
        let is_below = |run: usize| self.points[self.run_starts[run] as usize][1] <= point[1];
        i32::from(is_below(runs.start)) - i32::from(is_below(runs.end))
    }

    /// The edges of this ring that meet at `point`.
    pub(crate) fn node_at(&self, point: Point) -> Node {
        let mut edges = Vec::new();
        self.for_each_edge_through(point, |edge| edges.push(edge));
        Node::new(point, &edges)
    }

    /// Visits each edge that `point` lies on.
    pub(crate) fn for_each_edge_through(&self, point: Point, mut visit: impl FnMut(Segment)) {
        self.for_each_edge(Bounds::at(point), |edge| {
            if passes_through(edge, point) {
                visit(edge);
            }
        });
    }

    /// Visits the contacts with `other`, each with this ring's edge and then the other's. Every crossing is visited
    /// once; a touch at a vertex may be visited for only some of the edges that end there.
    pub fn contacts<B>(
        &self,
        other: &Self,
        mut visit: impl FnMut(usize, usize, Contact) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        // Searching from the shorter ring is cheap even if the other is huge.
        let is_swapped = self.points.len() > other.points.len();
        let (short, long) = if is_swapped { (other, self) } else { (self, other) };
        long.run_index.pairs(
            &long.run_boxes,
            &short.run_boxes,
            |_| 0,
            |short_run, long_run| {
                let (own_run, other_run) = if is_swapped { (long_run, short_run) } else { (short_run, long_run) };
                merge(self.cursor(own_run), other.cursor(other_run), |own, others| {
                    match contact(self.edge(own), other.edge(others)) {
                        Some(found) => visit(own, others, found),
                        None => ControlFlow::Continue(()),
                    }
                })
            },
        )
    }

    /// Two edges that meet, other than neighbours at the vertex between them.
    pub(crate) fn self_contact(&self) -> Option<(Segment, Segment, Contact)> {
        self.self_contacts(|a, b, contact| ControlFlow::Break((self.edge(a), self.edge(b), contact))).break_value()
    }

    /// Visits such pairs of edges, as [`contacts`](Self::contacts) does.
    pub(crate) fn self_contacts<B>(
        &self,
        mut visit: impl FnMut(usize, usize, Contact) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let last_edge = self.points.len() - 2;
        let mut test = |early: usize, late: usize| {
            let (a, b) = (self.edge(early), self.edge(late));
            let found = match (early + 1 == late, (early, late) == (0, last_edge)) {
                (true, _) => doubles_back(a[0], a[1], b[1]),
                (_, true) => doubles_back(b[0], b[1], a[1]),
                _ => contact(a, b),
            };
            found.map_or(ControlFlow::Continue(()), |found| visit(early, late, found))
        };
        let compare = |early, late| {
            let (a, b) = (self.cursor(early), self.cursor(late));
            let continues_run = late == early + 1 && a.step == b.step;
            if continues_run { ControlFlow::Continue(()) } else { merge(a, b, &mut test) }
        };
        self.run_index.pairs(&self.run_boxes, &self.run_boxes, |early| early + 1, compare)
    }

    #[inline]
    fn run_edges(&self, run: usize) -> impl Iterator<Item = Segment> {
        let points = &self.points[self.run_starts[run] as usize..=self.run_starts[run + 1] as usize];
        points.windows(2).map(|ends| [ends[0], ends[1]])
    }

    #[inline]
    fn cursor(&self, run: usize) -> Cursor<'_> {
        let (first, last) = (self.run_starts[run] as usize, self.run_starts[run + 1] as usize);
        let (low, end, step) =
            if precedes(self.points[first], self.points[last]) { (first, last, 1) } else { (last, first, -1) };
        Cursor { points: &self.points, low, end, step }
    }
}

/// An edge of a run, on the way from the run's smallest point to its largest.
struct Cursor<'a> {
    points: &'a [Point],
    low: usize,
    end: usize,
    step: isize,
}

impl Cursor<'_> {
    #[inline]
    fn high(&self) -> usize {
        self.low.wrapping_add_signed(self.step)
    }

    #[inline]
    fn segment(&self) -> Segment {
        [self.points[self.low], self.points[self.high()]]
    }

    #[inline]
    fn edge(&self) -> usize {
        self.low.min(self.high())
    }
}

/// Visits the pairs of edges, one from each run, whose x ranges overlap and whose boxes meet.
#[inline]
fn merge<B>(
    mut a: Cursor<'_>,
    mut b: Cursor<'_>,
    mut visit: impl FnMut(usize, usize) -> ControlFlow<B>,
) -> ControlFlow<B> {
    while a.low != a.end && b.low != b.end {
        let (of_a, of_b) = (a.segment(), b.segment());
        if bounds(of_a).intersects(bounds(of_b)) {
            visit(a.edge(), b.edge())?;
        }
        // Arithmetic avoids a branch that the processor could not predict.
        let a_is_behind = precedes(of_a[1], of_b[1]);
        a.low = a.low.wrapping_add_signed(a.step * isize::from(a_is_behind));
        b.low = b.low.wrapping_add_signed(b.step * isize::from(!a_is_behind));
    }
    ControlFlow::Continue(())
}

#[inline]
fn doubles_back(from: Point, via: Point, to: Point) -> Option<Contact> {
    (precedes(from, via) != precedes(via, to) && side([from, via], to) == 0.0)
        .then(|| Contact::Overlap(via, if passes_through([via, from], to) { to } else { from }))
}

fn cut_into_runs(closed: &[Point]) -> (Vec<u32>, Vec<Bounds>) {
    let expected = closed.len() / 4 + 4;
    let (mut starts, mut boxes) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
    let mut start = 0;
    while start + 1 < closed.len() {
        let rest = &closed[start..closed.len().min(start + MAX_RUN_EDGES + 1)];
        let rises = precedes(rest[0], rest[1]);
        let (mut edges, mut run_box) = (1, bounds([rest[0], rest[1]]));
        while edges + 1 < rest.len() && precedes(rest[edges], rest[edges + 1]) == rises {
            edges += 1;
            run_box = run_box.union(Bounds::at(rest[edges]));
        }
        starts.push(start as u32);
        boxes.push(run_box);
        start += edges;
    }
    starts.push(start as u32);
    (starts, boxes)
}

/// Whether a simple ring, with no point repeated, runs anticlockwise. Unlike the sign of the area, this is exact.
pub fn is_anticlockwise(ring: &[Point]) -> bool {
    turns_left_at_smallest(ring, 0..ring.len())
}

/// Whether `ring` turns left at the smallest of the points in `corners`.
#[inline]
fn turns_left_at_smallest(ring: &[Point], corners: impl Iterator<Item = usize>) -> bool {
    let smallest =
        corners.reduce(|smallest, corner| if precedes(ring[corner], ring[smallest]) { corner } else { smallest });
    smallest
        .is_some_and(|at| side([ring[(at + ring.len() - 1) % ring.len()], ring[at]], ring[(at + 1) % ring.len()]) > 0.0)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn the_index_gives_the_winding_number_of_every_edge() {
        let mut rng = Rng::with_seed(1);
        let step = |at: &mut Point, _| {
            *at = at.map(|coordinate| coordinate + f64::from(rng.i8(-2..=2)));
            Some(*at)
        };
        let ring = Ring::as_given(&Vec::from_iter((0..3_000).scan([0.0; 2], step)));
        let edges = || (0..ring.points().len()).map(|index| ring.edge(index));
        let mut wound = 0;
        for point in ring.points().iter().step_by(7).flat_map(|&[x, y]| [[x, y], [x + 0.25, y], [x - 3.5, y + 0.5]]) {
            let expected: i32 = edges().map(|edge| winding(edge, point)).sum();
            assert_eq!(ring.winding(point), expected, "{point:?}");
            let mut is_inside = false;
            let is_on_ring = ring.cross_eastwards(point, &mut is_inside).is_break();
            assert_eq!(is_on_ring, edges().any(|edge| passes_through(edge, point)), "{point:?}");
            assert!(is_on_ring || is_inside == (expected % 2 != 0), "{point:?}");
            wound += usize::from(expected != 0);
        }
        assert!(wound > 100, "{wound}");
    }
}
