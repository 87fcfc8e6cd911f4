//! Finds the edge in a tree that is nearest to other edges, by branch and bound.

use rstar::{AABB, ParentNode, RTree, RTreeNode, RTreeObject};

use super::edge::{Edge, Surface};
use crate::ellipsoid::{Position, chord};

/// An edge is halved until it is within a millimetre of its chord, or this fraction of the distance.
const MIN_SLACK_M: f64 = 1e-3;
const MIN_SLACK_SHARE: f64 = 2e-7;
/// Distances are compared in micrometres, so that rounding does not decide between features that are equally far.
pub(super) const STEPS_PER_METRE: f64 = 1e6;

/// An edge, with the rank of its geometry. The lower rank wins a tie.
pub(super) struct RankedEdge {
    pub edge: Edge,
    pub rank: u32,
}

pub(super) type EdgeTree = RTree<RankedEdge>;

impl RTreeObject for RankedEdge {
    type Envelope = AABB<Position>;

    #[inline]
    fn envelope(&self) -> AABB<Position> {
        envelope(&self.edge)
    }
}

#[inline(always)]
fn envelope(&Edge { ends: [start, end], slack }: &Edge) -> AABB<Position> {
    // `f64::min` is a call in Wasm, and `rstar` compares without it.
    let ends = AABB::from_corners(start.position, end.position);
    AABB::from_corners(ends.lower().map(|low| low - slack), ends.upper().map(|high| high + slack))
}

/// The closest approach that has been found.
#[derive(Clone, Copy)]
pub(super) struct Approach {
    pub positions: [Position; 2],
    pub rank: u32,
    /// The chord between the positions, in whole steps.
    steps: f64,
}

pub(super) struct Search<'a> {
    surface: &'a Surface,
    /// Nothing further than this many metres through space is of interest.
    limit: f64,
    pub best: Option<Approach>,
}

impl<'a> Search<'a> {
    pub fn new(surface: &'a Surface, max_metres: f64) -> Self {
        Self { surface, limit: max_metres + 1.0 / STEPS_PER_METRE, best: None }
    }

    /// Whether an approach with a chord under `metres` has been found.
    pub fn has_found_within(&self, metres: f64) -> bool {
        self.best.is_some() && self.limit < metres
    }

    /// Compares `edge` with all those of `tree` that may be nearer than the best so far.
    pub fn visit(&mut self, edge: &Edge, tree: &EdgeTree) {
        self.visit_node(edge, &envelope(edge), tree.root());
    }

    fn visit_node(&mut self, edge: &Edge, own_box: &AABB<Position>, node: &ParentNode<RankedEdge>) {
        let children = node.children();
        let (mut nearest, mut least_gap, mut next_gap) = (0, f64::INFINITY, f64::INFINITY);
        for (index, child) in children.iter().enumerate() {
            let gap = squared_gap_to(own_box, child);
            if gap < least_gap {
                (nearest, least_gap, next_gap) = (index, gap, least_gap);
            } else if gap < next_gap {
                next_gap = gap;
            }
        }
        // The nearest child goes first, because it most likely lowers the limit so far that no other matters.
        if let Some(child) = children.get(nearest).filter(|_| self.reaches(least_gap)) {
            self.visit_child(edge, own_box, child);
        }
        if self.reaches(next_gap) {
            for (index, child) in children.iter().enumerate() {
                if index != nearest && self.reaches(squared_gap_to(own_box, child)) {
                    self.visit_child(edge, own_box, child);
                }
            }
        }
    }

    #[inline(always)]
    fn reaches(&self, squared_gap: f64) -> bool {
        squared_gap <= self.limit * self.limit
    }

    #[inline(always)]
    fn visit_child(&mut self, edge: &Edge, own_box: &AABB<Position>, child: &RTreeNode<RankedEdge>) {
        match child {
            RTreeNode::Parent(node) => self.visit_node(edge, own_box, node),
            RTreeNode::Leaf(leaf) => self.compare([edge, &leaf.edge], leaf.rank),
        }
    }

    fn compare(&mut self, edges @ [first, second]: [&Edge; 2], rank: u32) {
        let positions = first.closest_positions(second);
        let metres = chord(positions[0], positions[1]);
        if metres - first.slack - second.slack > self.limit {
            return;
        }
        let (looser, other) = if first.slack > second.slack { (0, 1) } else { (1, 0) };
        let is_exact_enough = edges[looser].slack <= MIN_SLACK_M.max(MIN_SLACK_SHARE * metres);
        if !is_exact_enough && let Some(mut halves) = self.surface.halves(edges[looser]) {
            let [to_start, to_end] = edges[looser].ends.map(|end| chord(end.position, positions[looser]));
            if to_end < to_start {
                halves.reverse();
            }
            halves.iter().for_each(|half| self.compare([edges[other], half], rank));
            return;
        }
        let steps = (metres * STEPS_PER_METRE).round();
        if metres <= self.limit && self.best.is_none_or(|best| (steps, rank) < (best.steps, best.rank)) {
            self.best = Some(Approach { positions, rank, steps });
            self.limit = (steps + 1.0) / STEPS_PER_METRE;
        }
    }
}

#[inline(always)]
fn squared_gap_to(own_box: &AABB<Position>, child: &RTreeNode<RankedEdge>) -> f64 {
    match child {
        RTreeNode::Parent(node) => squared_gap(own_box, &node.envelope()),
        RTreeNode::Leaf(leaf) => squared_gap(own_box, &envelope(&leaf.edge)),
    }
}

#[inline(always)]
fn squared_gap(a: &AABB<Position>, b: &AABB<Position>) -> f64 {
    let gap = |axis: usize| {
        let (before, after) = (b.lower()[axis] - a.upper()[axis], a.lower()[axis] - b.upper()[axis]);
        // At most one is positive. This takes the positive part of each without a branch.
        (before + before.abs() + (after + after.abs())) * 0.5
    };
    gap(0) * gap(0) + gap(1) * gap(1) + gap(2) * gap(2)
}
