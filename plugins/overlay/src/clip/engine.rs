//! Calls to the clipper, which is another component and may be a user's own.

#[cfg(not(target_family = "wasm"))]
use clipper_exact::ExactClipper as Linked;
#[cfg(target_family = "wasm")]
use taskbag_clipper::ImportedClipper as Linked;
use taskbag_clipper::{Answers, Bounds, Clipper, Error, Request, Shape, ShapeRef, Shapes};

pub fn clip(shapes: &Shapes, requests: &[Request]) -> Answers {
    if requests.is_empty() { Answers::default() } else { Linked.clip(shapes, requests) }
}

/// Shows `visit` the answer, mended if the clipper left it invalid.
pub fn with_valid<T>(answer: ShapeRef<'_>, visit: impl FnOnce(ShapeRef<'_>) -> T) -> T {
    visit(geometry::mend(answer).as_ref().map_or(answer, Shape::view))
}

/// What is left of one of `shapes` without some others.
pub fn difference(shapes: &Shapes, subject: usize, others: Vec<usize>) -> Result<Shape, Error> {
    let answers = clip(shapes, &[Request::Difference(subject, others)]);
    Ok(with_valid(answers.get(0)?, |shape| shape.to_shape()))
}

/// The area that any of `members` covers, as what a frame around them lacks once they are cut from it.
///
/// Borders between members vanish, and no vertex is made on the edge of anything else.
pub fn dissolve(shapes: &mut Shapes, members: Vec<usize>) -> Result<Shape, Error> {
    let Bounds { min, max } = members.iter().fold(Bounds::EMPTY, |all, &member| all.union(shapes.get(member).bounds()));
    let margin = (max[0] - min[0]).max(max[1] - min[1]) / 8.0;
    let [left, bottom, right, top] = [min[0] - margin, min[1] - margin, max[0] + margin, max[1] + margin];
    let frame = Shape::from_ring([[left, bottom], [right, bottom], [right, top], [left, top]]);
    let subject = shapes.push(frame.view());
    let uncovered = difference(shapes, subject, members)?;
    difference(&Shapes::from_iter([frame.view(), uncovered.view()]), 0, vec![1])
}
