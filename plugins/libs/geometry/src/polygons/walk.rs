//! The fast path: cut the boundaries where they meet, and join the arcs that bound the result.

use taskbag_clipper::{Bounds, Point, Shape};

use super::stops::{SUBJECT, Stop, Stops};
use crate::box_tree::BoxTree;
use crate::engine::{Arcs, Operation, nest};
use crate::node::Side;
use crate::prepared::Prepared;
use crate::validity::validate;

/// Combines `subject` with `operands`, which must not meet one another within the result's box. Returns `None` where
/// rounding the crossings would make the result invalid.
pub fn walk(operation: Operation, subject: &Prepared<'_>, operands: &[&Prepared<'_>]) -> Option<Shape> {
    let shapes = Vec::from_iter([subject].into_iter().chain(operands.iter().copied()));
    let boxes = || operands.iter().map(|operand| operand.bounds());
    let window = match operation {
        Operation::Union => boxes().fold(subject.bounds(), Bounds::union),
        Operation::Intersection | Operation::Difference => subject.bounds(),
    };
    let walker = Walker { operation, shapes: &shapes, operand_tree: BoxTree::new(boxes().collect()), window };
    let stops = Stops::between(&shapes)?;
    // Where rings of one shape touch, a cut elsewhere can divide a polygon. That is rare, and costly to look for.
    walker.result(&stops).or_else(|| walker.result(&stops.with_inner_touches(&shapes, window)?))
}

struct Walker<'a> {
    operation: Operation,
    /// The subject, and then the operands.
    shapes: &'a [&'a Prepared<'a>],
    operand_tree: BoxTree,
    /// Holds the result.
    window: Bounds,
}

impl<'a> Walker<'a> {
    fn result(&self, stops: &Stops<'_>) -> Option<Shape> {
        let mut arcs = Arcs::default();
        stops.by_ring().try_for_each(|of_ring| self.add_arcs(of_ring, &mut arcs))?;
        let mut rings = arcs.into_rings()?;
        self.add_whole_rings(stops, &mut rings);
        let shape = nest(rings)?;
        // Whole rings stay valid, unless shells that touch have become holes.
        let has_new_holes = self.operation == Operation::Difference && shape.view().rings().len() > 1;
        ((stops.is_empty() && !has_new_holes) || validate(shape.view()).is_ok()).then_some(shape)
    }

    /// Adds the arcs of one ring that bound the result. Returns `None` if the ends of one disagree on its side, which
    /// shows that rounding has changed the order of the stops.
    fn add_arcs(&self, stops: &[Stop<'_>], arcs: &mut Arcs) -> Option<()> {
        let (shape, points) = (stops[0].id.0, stops[0].ring.points());
        let sides = |stop: &Stop<'_>| stop.sides(|| self.others(shape, stop.point));
        let [_, mut side] = sides(&stops[0]);
        for (from, to) in stops.iter().zip(stops[1..].iter().chain(&stops[..1])) {
            let [before, after] = sides(to);
            if before != side {
                return None;
            }
            if self.keeps(shape, side) {
                let vertices = match from.is_before(to) {
                    true => [&points[from.edge + 1..to.edge + 1], &[]],
                    false => [&points[from.edge + 1..], &points[..=to.edge]],
                };
                arcs.push(from.point, vertices, to.point, self.reverses(shape));
            }
            side = after;
        }
        Some(())
    }

    fn add_whole_rings(&self, stops: &Stops<'_>, rings: &mut Shape) {
        for (shape, prepared) in self.shapes.iter().enumerate() {
            let mut near = Vec::new();
            prepared
                .ring_tree()
                .for_each(self.window, |ring| near.extend((!stops.has_ring((shape, ring))).then_some(ring)));
            near.sort_unstable();
            for ring in near.into_iter().map(|ring| &prepared.rings()[ring]) {
                let contains =
                    |other: &Prepared<'_>| other.bounds().contains(ring.bounds()) && other.surrounds(ring.points()[0]);
                let is_inside = self.others(shape, ring.points()[0]).any(contains);
                if self.keeps(shape, if is_inside { Side::Left } else { Side::Right }) {
                    let points = ring.points().iter().copied();
                    if self.reverses(shape) { rings.push_polygon([points.rev()]) } else { rings.push_polygon([points]) }
                }
            }
        }
    }

    /// For the subject, the operands whose boxes hold `point`. For an operand, the subject.
    fn others(&self, shape: usize, point: Point) -> impl Iterator<Item = &'a Prepared<'a>> {
        let operands = if shape == SUBJECT { self.operand_tree.find(Bounds::at(point)) } else { Vec::new() };
        let subject = (shape != SUBJECT).then_some(self.shapes[SUBJECT]);
        operands.into_iter().map(|operand| self.shapes[operand + 1]).chain(subject)
    }

    /// Whether the result is bounded by a part of the shape's boundary that lies on this side of the others'.
    fn keeps(&self, shape: usize, side: Side) -> bool {
        let keeps_inside = self.operation == Operation::Intersection || self.reverses(shape);
        match side {
            Side::Left => keeps_inside,
            Side::Right => !keeps_inside,
            // A shared border is taken from the subject alone.
            Side::Along { is_outgoing } => shape == SUBJECT && is_outgoing != (self.operation == Operation::Difference),
        }
    }

    fn reverses(&self, shape: usize) -> bool {
        shape != SUBJECT && self.operation == Operation::Difference
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHELL: [Point; 4] = [[0.0, 0.0], [8.0, 0.0], [8.0, 8.0], [0.0, 8.0]];
    const HOLE: [Point; 4] = [[2.0, 2.0], [4.0, 2.0], [4.0, 4.0], [2.0, 4.0]];

    /// The areas of the intersection, the difference and the union.
    fn areas(hole: [Point; 4], operand: &[Point]) -> [f64; 3] {
        let (frame, operand) = (Shape::from_polygons([[SHELL, hole]]), Shape::from_ring(operand.iter().copied()));
        let (frame, operand) = (Prepared::new(frame.view()), Prepared::new(operand.view()));
        [Operation::Intersection, Operation::Difference, Operation::Union]
            .map(|operation| walk(operation, &frame, &[&operand]).unwrap().area())
    }

    #[test]
    fn crossings_holes_and_containment_need_no_engine() {
        assert_eq!(areas(HOLE, &[[1.0, 1.0], [1.0, 17.0], [17.0, 1.0]]), [45.0, 15.0, 143.0]);
        assert_eq!(areas(HOLE, &[[3.0, 3.0], [7.0, 3.0], [3.0, 7.0]]), [7.0, 53.0, 61.0]);
        assert_eq!(areas(HOLE, &[[5.0, 5.0], [7.0, 5.0], [5.0, 7.0]]), [2.0, 58.0, 60.0]);
    }

    #[test]
    fn touches_and_shared_borders_need_no_engine() {
        assert_eq!(areas(HOLE, &[[4.0, 4.0], [7.0, 5.0], [5.0, 7.0]]), [4.0, 56.0, 60.0]);
        assert_eq!(areas(HOLE, &[[8.0, 1.0], [8.0, 3.0], [9.0, 2.0]]), [0.0, 60.0, 61.0]);
        assert_eq!(areas(HOLE, &HOLE), [0.0, 60.0, 64.0]);
        assert_eq!(areas(HOLE, &SHELL), [60.0, 0.0, 64.0]);
    }

    #[test]
    fn a_cut_through_a_hole_that_touches_its_shell_needs_no_engine() {
        let touching = [[4.0, 0.0], [6.0, 2.0], [4.0, 4.0], [2.0, 2.0]];
        assert_eq!(areas(touching, &[[-1.0, -1.0], [9.0, -1.0], [9.0, 3.0], [-1.0, 3.0]]), [17.0, 39.0, 79.0]);
    }
}
