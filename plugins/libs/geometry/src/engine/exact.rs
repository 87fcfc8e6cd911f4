//! Combines areas by the winding numbers on each side of their arcs. Only edges that meet others are changed, so a long
//! ring costs little more than checking it.

use std::cmp::Ordering;

use taskbag_clipper::{Bounds, Point, Shape};

use super::arcs::Arcs;
use super::nesting::nest;
use super::noding::NodedRings;
use super::operation::{Operation, Path};
use crate::ring::Ring;
use crate::segment::{compare_directions, precedes};
use crate::validity::validate;

/// A winding number for each of the two areas.
type Windings = [i32; 2];

/// The part of a ring from one node to the next.
struct Arc<'a> {
    ring: usize,
    /// Without the last.
    points: &'a [Point],
    end: Point,
    /// The windings beside its start and beside its end, less those just east of that node. The left side is first.
    beside: [[Windings; 2]; 2],
    /// Whether an earlier arc runs along it.
    is_repeat: bool,
}

/// One end of an arc.
struct End {
    at: Point,
    towards: Point,
    arc: usize,
    is_start: bool,
}

/// Returns `None` where rounding the crossings does not settle.
pub fn combine(operation: Operation, first: &[Path], second: &[Path]) -> Option<Shape> {
    let [mut rings, mut others] = [first, second].map(|paths| {
        let rings = paths.iter().filter(|path| !path.is_empty()).map(|path| Ring::as_given(path));
        Vec::from_iter(rings.filter(|ring| ring.points().len() > 2))
    });
    let first_count = rings.len();
    let area_of = |ring: usize| usize::from(ring >= first_count);
    rings.append(&mut others);
    let noded = NodedRings::new(rings)?;
    let mut arcs = cut_into_arcs(&noded);
    compare_around_nodes(&mut arcs, area_of);

    let mut kept = Arcs::default();
    for of_ring in arcs.chunk_by(|a, b| a.ring == b.ring) {
        let (start, mut east) = (of_ring[0].points[0], [0; 2]);
        noded.tree.for_each(Bounds::at(start), |ring| east[area_of(ring)] += noded.rings[ring].winding(start));
        for &Arc { points, end, beside: [at_start, at_end], is_repeat, .. } in of_ring {
            let [left, right] = at_start.map(|beside| add(east, beside, 1));
            if !is_repeat && operation.keeps(left) != operation.keeps(right) {
                kept.push(points[0], [points, &[]], end, operation.keeps(right));
            }
            east = add(left, at_end[0], -1);
        }
    }
    drop(noded);
    nest(kept.into_rings()?).filter(|shape| validate(shape.view()).is_ok())
}

fn cut_into_arcs(noded: &NodedRings) -> Vec<Arc<'_>> {
    let mut arcs = Vec::new();
    for (ring, nodes) in noded.nodes.iter().enumerate() {
        let all = noded.rings[ring].points();
        for (&from, &to) in nodes.iter().zip(nodes[1..].iter().chain([&all.len()])) {
            let (points, end) = (&all[from..to], all[to % all.len()]);
            arcs.push(Arc { ring, points, end, beside: Default::default(), is_repeat: false });
        }
    }
    arcs
}

/// Goes anticlockwise around each node, and sets `beside` and `is_repeat` of the arcs that it passes.
fn compare_around_nodes(arcs: &mut [Arc<'_>], area_of: impl Fn(usize) -> usize) {
    let mut ends = Vec::with_capacity(2 * arcs.len());
    for (arc, &Arc { points, end, .. }) in arcs.iter().enumerate() {
        ends.push(End { at: points[0], towards: *points.get(1).unwrap_or(&end), arc, is_start: true });
        ends.push(End { at: end, towards: points[points.len() - 1], arc, is_start: false });
    }
    let turn = |a: &End, b: &End| compare_directions(a.at, a.towards, b.towards);
    // The directions start just past east.
    let is_late = |end: &End| precedes(end.at, end.towards) && end.towards[1] <= end.at[1];
    ends.sort_by(|a, b| {
        let by_node = a.at.partial_cmp(&b.at).unwrap_or(Ordering::Equal);
        by_node.then_with(|| is_late(a).cmp(&is_late(b))).then_with(|| turn(a, b))
    });
    // As many arcs leave a node as reach it, so this is zero again after each node.
    let mut windings = [0; 2];
    for together in ends.chunk_by(|a, b| a.at == b.at && turn(a, b).is_eq()) {
        let before = windings;
        together.iter().for_each(|end| windings[area_of(arcs[end.arc].ring)] += if end.is_start { 1 } else { -1 });
        for end in together {
            let arc = &mut arcs[end.arc];
            arc.beside[usize::from(!end.is_start)] = if end.is_start { [windings, before] } else { [before, windings] };
            arc.is_repeat |= end.arc != together[0].arc;
        }
    }
}

fn add(a: Windings, b: Windings, sign: i32) -> Windings {
    [a[0] + sign * b[0], a[1] + sign * b[1]]
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::engine::{paths, snapped};

    #[test]
    fn scribbles_cover_the_same_ground_as_on_the_grid() {
        let mut unsettled = 0;
        for seed in 0..300 {
            let mut rng = Rng::with_seed(seed);
            // With a step of 0.1, points that lay on an edge miss it in the last digit.
            let (origin, step) = [(0.0, 1.0), (47.0, 0.1)][seed as usize % 2];
            let mut path = || Vec::from_iter((0..6).map(|_| [(); 2].map(|()| origin + step * f64::from(rng.u8(..6)))));
            let (first, second) = ([path(), path()], [path()]);
            let operation = [Operation::Intersection, Operation::Difference, Operation::Union][seed as usize % 3];
            let Some(found) = combine(operation, &first, &second) else {
                unsettled += 1;
                continue;
            };
            let [found, wanted] =
                [found, snapped::combine(operation, &first, &second).unwrap()].map(|each| paths(each.view()));
            for (a, b) in [(&found, &wanted), (&wanted, &found)] {
                assert!(snapped::combine(Operation::Difference, a, b).unwrap().area() < 1e-11, "seed {seed}");
            }
        }
        assert!(unsettled < 3, "{unsettled}");
    }
}
