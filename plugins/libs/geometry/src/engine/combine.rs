//! Chooses how to combine two areas.

use taskbag_clipper::{Error, Shape, ShapeRef};

use super::operation::{Operation, Path};
use super::{exact, snapped};
use crate::prepared::Prepared;

/// With fewer points, snapping all of them to a grid takes little time.
const MIN_EXACT_POINTS: usize = 1_000;

/// The rings of a shape, oriented so that they wind once around its interior.
pub fn paths(shape: ShapeRef<'_>) -> Vec<Path> {
    Prepared::new(shape).rings().iter().map(|ring| ring.points().to_vec()).collect()
}

/// Combines two areas, each of which is wherever its paths' winding number is not zero.
///
/// The result is valid. Its shells run anticlockwise and its holes clockwise. Vertices of the input keep their exact
/// coordinates, unless that would make it invalid. They then move to a grid, whose step is the last digit of the
/// largest coordinate.
/// Coordinates must not exceed [`MAX_COORDINATE`](crate::MAX_COORDINATE).
pub fn combine(operation: Operation, first: &[Path], second: &[Path]) -> Result<Shape, Error> {
    let points: usize = first.iter().chain(second).map(Vec::len).sum();
    let exact = (points >= MIN_EXACT_POINTS).then(|| exact::combine(operation, first, second)).flatten();
    exact.map_or_else(|| snapped::combine(operation, first, second), Ok)
}
