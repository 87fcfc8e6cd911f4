//! Intersection and difference.
//!
//! Most shapes are clipped by a [`walk`] along their boundaries. The rest go to the general engine, with only the
//! operands' edges in the subject's [`Surroundings`].

use taskbag_clipper::{Bounds, Error, Shape, ShapeRef};

use super::slivers::without_slivers;
use super::stack::has_stack;
use super::surroundings::{Surroundings, corners, widen};
use super::union::union;
use super::walk::walk;
use crate::box_tree::BoxTree;
use crate::engine::{Operation, combine};
use crate::predicate::Predicate;
use crate::prepared::Prepared;
use crate::ring::is_anticlockwise;
use crate::segment::bounds;

/// Operands with at most this many points are cheap enough to compare with one another.
const SMALL_SHAPE_POINTS: usize = 256;

/// The area that two shapes share.
pub fn intersection(a: &Prepared<'_>, b: &Prepared<'_>) -> Result<Shape, Error> {
    if !a.bounds().intersects(b.bounds()) {
        return Ok(Shape::new());
    }
    let (small, large) = if size(a) <= size(b) { (a, b) } else { (b, a) };
    // Most small shapes lie well inside a large one or well outside it, and then need no index of their own.
    if !large.has_edge_near(small.bounds()) {
        let whole =
            if large.surrounds(small.bounds().min) { as_anticlockwise_ring(small.shape()) } else { Some(Shape::new()) };
        if let Some(whole) = whole {
            return Ok(whole);
        }
    }
    Ok(without_slivers(clip_by_one(Operation::Intersection, small, large)?, || a.area().min(b.area())))
}

/// What is left of `subject` without any of `others`, which may overlap one another.
pub fn difference(subject: &Prepared<'_>, others: &[&Prepared<'_>]) -> Result<Shape, Error> {
    clip_by_several(Operation::Difference, subject, &meeting(subject, others))
}

/// The part of `subject` that lies in any of `others`, which may overlap one another.
pub fn clip(subject: &Prepared<'_>, others: &[&Prepared<'_>]) -> Result<Shape, Error> {
    match meeting(subject, others).as_slice() {
        [] => Ok(Shape::new()),
        [only] => intersection(subject, only),
        several => clip_by_several(Operation::Intersection, subject, several),
    }
}

/// The part of `shape` inside `frame`, with any slivers. Outside the frame, its rings may cross.
pub fn crop(shape: &Prepared<'_>, frame: Bounds) -> Result<Shape, Error> {
    clip_by_one(Operation::Intersection, &Prepared::new(Shape::from_ring(corners(frame)).view()), shape)
}

/// Leaves out shapes that do not meet `subject`. A single shape costs no more to clip than to test.
fn meeting<'r, 'a>(subject: &Prepared<'_>, others: &[&'r Prepared<'a>]) -> Vec<&'r Prepared<'a>> {
    let mut near = Vec::from_iter(others.iter().copied().filter(|other| other.bounds().intersects(subject.bounds())));
    if near.len() > 1 {
        near.retain(|other| Predicate::Intersects.holds(subject, other));
    }
    near
}

fn clip_by_one(operation: Operation, subject: &Prepared<'_>, other: &Prepared<'_>) -> Result<Shape, Error> {
    walk(operation, subject, &[other]).map_or_else(|| clip_with_engine(operation, subject, &[other]), Ok)
}

fn clip_by_several(operation: Operation, subject: &Prepared<'_>, others: &[&Prepared<'_>]) -> Result<Shape, Error> {
    let boxes = Vec::from_iter(others.iter().map(|other| other.bounds().intersection(subject.bounds())));
    let kept = if has_stack(&boxes) {
        clip_by_one(operation, subject, &Prepared::new(union_around(subject.bounds(), others)?.view()))?
    } else {
        let kept = are_certainly_disjoint(others, boxes, subject).then(|| walk(operation, subject, others)).flatten();
        kept.map_or_else(|| clip_with_engine(operation, subject, others), Ok)?
    };
    Ok(without_slivers(kept, || subject.area()))
}

/// A shape that covers the same part of `window` as `shapes` do. Large ones are cropped, beyond every edge that meets it.
fn union_around(window: Bounds, shapes: &[&Prepared<'_>]) -> Result<Shape, Error> {
    let mut parts = Vec::new();
    for shape in shapes {
        let mut frame = window;
        shape.for_each_edge(window, |edge| frame = frame.union(bounds(edge)));
        let stays_whole = size(shape) <= SMALL_SHAPE_POINTS || frame.contains(shape.bounds());
        parts.push(if stays_whole { shape.shape().to_shape() } else { crop(shape, widen(frame))? });
    }
    union(&Vec::from_iter(parts.iter().map(Shape::view)))
}

/// The shape oriented anticlockwise, if it is one ring without consecutive duplicate points.
fn as_anticlockwise_ring(shape: ShapeRef<'_>) -> Option<Shape> {
    let ring = shape.points();
    let is_plain = shape.rings().len() == 1 && ring.iter().zip(&ring[1..]).all(|(a, b)| a != b);
    (is_plain && ring.first() != ring.last()).then(|| {
        let mut turned = shape.to_shape();
        if !is_anticlockwise(ring) {
            turned.points_mut()[1..].reverse();
        }
        turned
    })
}

fn clip_with_engine(operation: Operation, subject: &Prepared<'_>, others: &[&Prepared<'_>]) -> Result<Shape, Error> {
    let surroundings = Surroundings::around(subject.bounds(), others);
    if surroundings.has_edge_on(subject) {
        let rings: Vec<_> = subject.rings().iter().map(|ring| ring.points().to_vec()).collect();
        return combine(operation, &rings, &surroundings.paths());
    }
    // Each polygon of the subject is either fully covered or not covered at all.
    let mut kept = Shape::new();
    for polygon in subject.shape().polygons() {
        if (surroundings.winding(polygon.shell()[0]) != 0) == (operation == Operation::Intersection) {
            kept.push_polygon(subject.rings()[polygon.ring_indices()].iter().map(|ring| ring.points().iter().copied()));
        }
    }
    Ok(kept)
}

/// Whether no two of `others` meet within their `boxes`. Returns `false` if finding out would cost more than the
/// clipping.
fn are_certainly_disjoint(others: &[&Prepared<'_>], boxes: Vec<Bounds>, subject: &Prepared<'_>) -> bool {
    let are_disjoint =
        |a, b| size(a).min(size(b)) <= size(subject).max(SMALL_SHAPE_POINTS) && Predicate::Disjoint.holds(a, b);
    others.len() < 2 || {
        let tree = BoxTree::new(boxes.clone());
        others.iter().zip(boxes).enumerate().all(|(index, (other, bounds))| {
            tree.find(bounds).into_iter().all(|next| next <= index || are_disjoint(other, others[next]))
        })
    }
}

fn size(shape: &Prepared<'_>) -> usize {
    shape.shape().points().len()
}
