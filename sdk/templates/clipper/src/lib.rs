//! A clipper on the `i_overlay` crate. Put your own algorithm in `combine`, and try it on a job with
//! `taskbag compare JOB clipper=my-plugin`.

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::float::single::SingleFloatOverlay;
use taskbag_clipper::{Clipper, Error, Point, Shape, ShapeRef, export_clipper};

struct MyClipper;

impl Clipper for MyClipper {
    fn intersection(&self, a: ShapeRef<'_>, b: ShapeRef<'_>) -> Result<Shape, Error> {
        Ok(combine(a, b, OverlayRule::Intersect))
    }

    fn difference(&self, subject: ShapeRef<'_>, others: &[ShapeRef<'_>]) -> Result<Shape, Error> {
        let subtract = |rest: Shape, other: &ShapeRef<'_>| combine(rest.view(), *other, OverlayRule::Difference);
        Ok(others.iter().fold(subject.to_shape(), subtract))
    }
}

/// Rings may run either way, so holes are told from shells by the even-odd rule.
fn combine(a: ShapeRef<'_>, b: ShapeRef<'_>, rule: OverlayRule) -> Shape {
    let rings = |shape: ShapeRef<'_>| shape.rings().map(<[Point]>::to_vec).collect::<Vec<_>>();
    Shape::from_polygons(rings(a).overlay(&rings(b), rule, FillRule::EvenOdd))
}

export_clipper!(MyClipper);

#[cfg(test)]
mod tests {
    use super::*;

    fn square(corner: f64, side: f64) -> Shape {
        let far = corner + side;
        Shape::from_ring([[corner, corner], [far, corner], [far, far], [corner, far]])
    }

    #[test]
    fn two_squares_share_a_corner() -> Result<(), Error> {
        assert_eq!(MyClipper.intersection(square(0.0, 2.0).view(), square(1.0, 2.0).view())?.area(), 1.0);
        Ok(())
    }

    #[test]
    fn overlapping_squares_are_taken_away_once() -> Result<(), Error> {
        let (subject, first, second) = (square(0.0, 8.0), square(1.0, 2.0), square(2.0, 2.0));
        assert_eq!(MyClipper.difference(subject.view(), &[first.view(), second.view()])?.area(), 64.0 - 7.0);
        Ok(())
    }
}
