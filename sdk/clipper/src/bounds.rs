//! Axis-aligned boxes.

use crate::Point;

/// An axis-aligned box, its border included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The least x and y.
    pub min: Point,
    /// The greatest x and y.
    pub max: Point,
}

impl Bounds {
    /// The box of no points. It meets nothing, and adds nothing to a union.
    pub const EMPTY: Self = Self { min: [f64::INFINITY; 2], max: [f64::NEG_INFINITY; 2] };

    /// The smallest box around `points`.
    #[inline]
    pub fn of(points: &[Point]) -> Self {
        points.iter().fold(Self::EMPTY, |bounds, &point| bounds.union(Self { min: point, max: point }))
    }

    /// Whether the box holds no point.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.min[0] > self.max[0] || self.min[1] > self.max[1]
    }

    /// The smallest box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: least(self.min, other.min), max: greatest(self.max, other.max) }
    }

    /// What both boxes hold.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        if !self.intersects(other) {
            return Self::EMPTY;
        }
        Self { min: greatest(self.min, other.min), max: least(self.max, other.max) }
    }

    /// Whether the boxes share a point.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        // One branch costs less than four that are hard to predict.
        (self.min[0] <= other.max[0])
            & (other.min[0] <= self.max[0])
            & (self.min[1] <= other.max[1])
            & (other.min[1] <= self.max[1])
    }

    /// Whether every point of `other` is in this box.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        (self.min[0] <= other.min[0])
            & (other.max[0] <= self.max[0])
            & (self.min[1] <= other.min[1])
            & (other.max[1] <= self.max[1])
    }

    /// The middle of the box.
    #[inline]
    pub fn center(self) -> Point {
        [self.min[0].midpoint(self.max[0]), self.min[1].midpoint(self.max[1])]
    }
}

// `f64::min` and `f64::max` are library calls in Wasm; a comparison is one instruction.
#[inline]
fn least(a: Point, b: Point) -> Point {
    [if b[0] < a[0] { b[0] } else { a[0] }, if b[1] < a[1] { b[1] } else { a[1] }]
}

#[inline]
fn greatest(a: Point, b: Point) -> Point {
    [if a[0] < b[0] { b[0] } else { a[0] }, if a[1] < b[1] { b[1] } else { a[1] }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_that_touch_intersect() {
        let left = Bounds::of(&[[0.0, 1.0], [1.0, 0.0]]);
        let right = Bounds::of(&[[1.0, 1.0], [2.0, 2.0]]);
        assert_eq!(left.intersection(right), Bounds::of(&[[1.0, 1.0]]));
        assert!(left.union(right).contains(left) && !left.contains(right));
    }

    #[test]
    fn the_empty_box_meets_nothing() {
        let unit = Bounds::of(&[[0.0, 0.0], [1.0, 1.0]]);
        assert!(Bounds::of(&[]).is_empty() && !unit.intersects(Bounds::EMPTY));
        assert_eq!(unit.union(Bounds::EMPTY), unit);
    }
}
