//! The integer grid that i_overlay works on.

use i_overlay::i_float::int::point::IntPoint;
use taskbag_clipper::{Bounds, Point};

/// The finest grid over some bounds on which every point is exactly an `f64`. A shape that is valid on the grid is
/// therefore valid in floating point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    /// A power of two for each axis.
    steps: [f64; 2],
}

impl Grid {
    pub(crate) fn over(bounds: Bounds) -> Self {
        let step = |axis: usize| {
            let largest = bounds.min[axis].abs().max(bounds.max[axis].abs());
            (largest.next_up() - largest).max(f64::MIN_POSITIVE)
        };
        Self { steps: [step(0), step(1)] }
    }

    pub(crate) fn snap(self, [x, y]: Point) -> IntPoint<i64> {
        IntPoint::new((x / self.steps[0]).round_ties_even() as i64, (y / self.steps[1]).round_ties_even() as i64)
    }

    pub(crate) fn point(self, node: IntPoint<i64>) -> Point {
        [node.x as f64 * self.steps[0], node.y as f64 * self.steps[1]]
    }
}
