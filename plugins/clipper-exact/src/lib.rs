//! A clipper that keeps every digit of its input.

use geometry::{Operation, combine, paths};
use taskbag_clipper::{Clipper, Error, Shape, ShapeRef};

/// The clipper, for native use.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactClipper;

taskbag_clipper::export_clipper!(ExactClipper);

impl Clipper for ExactClipper {
    fn intersection(&self, a: ShapeRef<'_>, b: ShapeRef<'_>) -> Result<Shape, Error> {
        combine(Operation::Intersection, &paths(a), &paths(b))
    }

    fn difference(&self, subject: ShapeRef<'_>, others: &[ShapeRef<'_>]) -> Result<Shape, Error> {
        let others: Vec<_> = others.iter().flat_map(|&other| paths(other)).collect();
        combine(Operation::Difference, &paths(subject), &others)
    }
}
