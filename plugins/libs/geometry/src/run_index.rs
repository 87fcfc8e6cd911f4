//! An index of the boxes along a ring. They are already in spatial order, so building it needs no sorting.
//!
//! With `rstar` in its place, the benchmark `zones-countries` takes 23% more processor time.

use std::ops::{ControlFlow, Range};

use taskbag_clipper::{Bounds, Point};

const FAN_OUT: usize = 8;
/// So few boxes are quicker to scan than to index, and their hits fit one mask.
const SCAN_LIMIT: usize = u32::BITS as usize;

/// The levels above a list of boxes whose neighbours in the list are neighbours in the plane.
#[derive(Debug, Default)]
pub(crate) struct RunIndex(Vec<Vec<Bounds>>);

/// What a ray to the east meets.
pub(crate) enum RayHit {
    /// A leaf whose box holds the ray's start.
    Around(usize),
    /// Consecutive leaves that are all east of the start.
    East(Range<usize>),
}

impl RunIndex {
    pub(crate) fn over(leaves: &[Bounds]) -> Self {
        let mut levels: Vec<Vec<Bounds>> = Vec::new();
        loop {
            let top = levels.last().map_or(leaves, Vec::as_slice);
            if top.len() <= SCAN_LIMIT {
                return Self(levels);
            }
            levels.push(top.chunks(FAN_OUT).map(enclose).collect());
        }
    }

    /// Visits the index of each leaf that meets `window`, in rising order.
    #[inline]
    pub(crate) fn search<B>(
        &self,
        leaves: &[Bounds],
        window: Bounds,
        visit: &mut impl FnMut(usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        descend(&self.0, leaves, 0..SCAN_LIMIT, 0, window, visit)
    }

    /// Visits what a ray from `start` to the east meets. It descends only into the boxes that hold `start`, so a long
    /// ray costs no more than a short one.
    #[inline]
    pub(crate) fn cast_ray<B>(
        &self,
        leaves: &[Bounds],
        start: Point,
        visit: &mut impl FnMut(RayHit) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        descend_along_ray(&self.0, leaves, 0..SCAN_LIMIT, start, visit)
    }

    /// Visits each pair of one of `boxes` and a leaf that meet, by their indices. `first_leaf` gives the first leaf to
    /// pair with each box, and must not decrease. Neighbouring boxes share a search.
    #[inline]
    pub(crate) fn pairs<B>(
        &self,
        leaves: &[Bounds],
        boxes: &[Bounds],
        first_leaf: impl Fn(usize) -> usize,
        mut visit: impl FnMut(usize, usize) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        for (group, start) in boxes.chunks(FAN_OUT).zip((0..).step_by(FAN_OUT)) {
            descend(&self.0, leaves, 0..SCAN_LIMIT, first_leaf(start), enclose(group), &mut |leaf| {
                let own = meeting(group, leaves[leaf]).map(|place| start + place);
                own.take_while(|&index| first_leaf(index) <= leaf).try_for_each(|index| visit(index, leaf))
            })?;
        }
        ControlFlow::Continue(())
    }
}

/// The places of the boxes that meet `window`, among at most [`SCAN_LIMIT`]. A bit mask avoids a branch for each.
#[inline]
fn meeting(boxes: &[Bounds], window: Bounds) -> impl Iterator<Item = usize> {
    let mut hits = boxes.iter().rev().fold(0_u32, |hits, each| hits << 1 | u32::from(each.intersects(window)));
    std::iter::from_fn(move || {
        let place = (hits != 0).then_some(hits.trailing_zeros() as usize)?;
        hits &= hits - 1;
        Some(place)
    })
}

fn descend<B>(
    levels: &[Vec<Bounds>],
    leaves: &[Bounds],
    nodes: Range<usize>,
    first_leaf: usize,
    window: Bounds,
    visit: &mut impl FnMut(usize) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let level = levels.last().map_or(leaves, Vec::as_slice);
    let start = nodes.start.max(first_leaf >> (FAN_OUT.ilog2() as usize * levels.len()));
    let boxes = level.get(start..nodes.end.min(level.len())).unwrap_or_default();
    for node in meeting(boxes, window).map(|place| start + place) {
        match levels.split_last() {
            Some((_, lower)) => {
                descend(lower, leaves, node * FAN_OUT..(node + 1) * FAN_OUT, first_leaf, window, visit)?
            }
            None => visit(node)?,
        }
    }
    ControlFlow::Continue(())
}

fn descend_along_ray<B>(
    levels: &[Vec<Bounds>],
    leaves: &[Bounds],
    nodes: Range<usize>,
    start: Point,
    visit: &mut impl FnMut(RayHit) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let level = levels.last().map_or(leaves, Vec::as_slice);
    let first_leaf = |node: usize| leaves.len().min(node << (FAN_OUT.ilog2() as usize * levels.len()));
    let ray = Bounds { min: start, max: [f64::INFINITY, start[1]] };
    for node in meeting(&level[nodes.start..nodes.end.min(level.len())], ray).map(|place| nodes.start + place) {
        match levels.split_last() {
            _ if level[node].min[0] > start[0] => visit(RayHit::East(first_leaf(node)..first_leaf(node + 1)))?,
            Some((_, lower)) => descend_along_ray(lower, leaves, node * FAN_OUT..(node + 1) * FAN_OUT, start, visit)?,
            None => visit(RayHit::Around(node))?,
        }
    }
    ControlFlow::Continue(())
}

pub(crate) fn enclose(boxes: &[Bounds]) -> Bounds {
    boxes.iter().copied().fold(Bounds::EMPTY, Bounds::union)
}
