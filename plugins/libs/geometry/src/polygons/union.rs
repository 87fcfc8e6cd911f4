//! The union of many shapes, as a tree of small unions of neighbours.
//!
//! The engine's cost grows with the crossings among its edges. In a tree, most edges vanish inside a small union before
//! they can cross many others.

use std::ops::ControlFlow;

use taskbag_clipper::{Bounds, Error, Point, PolygonRef, Shape, ShapeRef};

use super::shared_edges::{UnsharedEdges, chains};
use super::stack::has_stack;
use super::walk::walk;
use crate::box_tree::BoxTree;
use crate::engine::{Operation, combine, paths};
use crate::prepared::Prepared;
use crate::ring::is_anticlockwise;

/// The most input shapes in one union.
const MAX_LEAF_SHAPES: usize = 32;
/// Results are united once there are this many.
const FAN_IN: usize = 16;

/// The area that any of the shapes covers.
///
/// ```
/// use taskbag_clipper::Shape;
///
/// let square = |x| Shape::from_ring([[x, 0.0], [x + 2.0, 0.0], [x + 2.0, 2.0], [x, 2.0]]);
/// assert_eq!(geometry::polygons::union(&[square(0.0).view(), square(1.0).view()])?.area(), 6.0);
/// # Ok::<(), taskbag_clipper::Error>(())
/// ```
pub fn union(shapes: &[ShapeRef<'_>]) -> Result<Shape, Error> {
    let shapes = shapes.iter().filter(|shape| !shape.is_empty());
    let mut placed: Vec<_> = shapes.map(|&shape| (shape.bounds().center(), shape)).collect();
    unite_results(partial_unions(&mut placed)?)
}

/// Fewer than [`FAN_IN`] shapes that cover what the given ones do. Each is given with its centre.
fn partial_unions(placed: &mut [(Point, ShapeRef<'_>)]) -> Result<Vec<Shape>, Error> {
    if placed.len() <= MAX_LEAF_SHAPES {
        return Ok(vec![unite(&Vec::from_iter(placed.iter().map(|&(_, shape)| shape)))?]);
    }
    let Bounds { min, max } = placed.iter().fold(Bounds::EMPTY, |all, &(centre, _)| all.union(Bounds::at(centre)));
    let longer_axis = usize::from(max[1] - min[1] > max[0] - min[0]);
    let middle = placed.len() / 2;
    placed.select_nth_unstable_by(middle, |a, b| a.0[longer_axis].total_cmp(&b.0[longer_axis]));
    let (low, high) = placed.split_at_mut(middle);
    let mut results = partial_unions(low)?;
    results.extend(partial_unions(high)?);
    if results.len() < FAN_IN { Ok(results) } else { Ok(vec![unite_results(results)?]) }
}

fn unite_results(mut results: Vec<Shape>) -> Result<Shape, Error> {
    if results.len() == 1 {
        return Ok(results.remove(0));
    }
    unite(&Vec::from_iter(results.iter().map(Shape::view)))
}

fn unite(shapes: &[ShapeRef<'_>]) -> Result<Shape, Error> {
    let boxes = Vec::from_iter(shapes.iter().map(|shape| shape.bounds()));
    if has_stack(&boxes) { unite_in_pairs(shapes) } else { unite_at_once(shapes) }
}

fn unite_in_pairs(shapes: &[ShapeRef<'_>]) -> Result<Shape, Error> {
    if let [only] = shapes {
        return Ok(only.to_shape());
    }
    let (low, high) = shapes.split_at(shapes.len() / 2);
    let (low, high) = (unite_in_pairs(low)?, unite_in_pairs(high)?);
    let walked = walk(Operation::Union, &Prepared::new(low.view()), &[&Prepared::new(high.view())]);
    walked.map_or_else(|| combine(Operation::Union, &paths(low.view()), &paths(high.view())), Ok)
}

/// Only polygons that are near one of another shape go to the engine, and without the edges that they share.
fn unite_at_once(shapes: &[ShapeRef<'_>]) -> Result<Shape, Error> {
    let mut polygons = Vec::new();
    for (owner, shape) in shapes.iter().enumerate() {
        polygons.extend(shape.polygons().map(|polygon| (owner, polygon, Bounds::of(polygon.shell()))));
    }
    let tree = BoxTree::new(polygons.iter().map(|&(.., bounds)| bounds).collect());
    let (mut united, mut edges) = (Shape::new(), UnsharedEdges::new());
    for &(owner, polygon, bounds) in &polygons {
        let stop_at_other_owner =
            |near: usize| if polygons[near].0 == owner { ControlFlow::Continue(()) } else { ControlFlow::Break(()) };
        if tree.search(bounds, stop_at_other_owner).is_break() {
            add_edges(polygon, &mut edges);
        } else {
            united.push_polygon(polygon.rings().map(|ring| ring.iter().copied()));
        }
    }
    let edges = edges.into_sorted_edges();
    if !edges.is_empty() {
        let outlines = chains(&edges, edges.iter().map(|edge| edge[0]).collect());
        drop(edges);
        united.append(combine(Operation::Union, &outlines, &[])?.view());
    }
    Ok(united)
}

/// Adds the polygon's edges, directed so that its interior is on their left.
fn add_edges(polygon: PolygonRef<'_>, edges: &mut UnsharedEdges) {
    for (place, ring) in polygon.rings().enumerate() {
        let mut closed = [ring, &ring[..1]].concat();
        closed.dedup();
        if is_anticlockwise(&closed[1..]) != (place == 0) {
            closed.reverse();
        }
        closed.windows(2).for_each(|ends| edges.add([ends[0], ends[1]]));
    }
}
