//! Sorts the rings of one record into polygons.
//!
//! The format lists rings in any order, and asks for clockwise shells and anticlockwise holes. Many writers ignore the
//! direction, so nesting decides: a ring directly inside a shell is a hole, and a ring directly inside a hole is a
//! shell again. The exception is a record whose many holes show that its writer kept to the format.

use geometry::{Predicate, Prepared};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use taskbag_clipper::{Point, Shape, signed_area};

/// A writer that ignores direction is unlikely to get this many holes right for each one that it gets wrong.
const MARKED_HOLES_PER_UNMARKED: usize = 10;

struct Ring<'a> {
    prepared: Prepared<'a>,
    area: f64,
    is_clockwise: bool,
}

/// The indices of the rings of each polygon, its shell first. The polygons are in the order of their shells.
pub fn group_into_polygons(rings: &[&[Point]]) -> Vec<Vec<usize>> {
    if rings.len() == 1 {
        return vec![vec![0]];
    }
    let mut polygons = vec![Vec::new(); rings.len()];
    for (ring, shell) in find_shells(rings).into_iter().enumerate() {
        match shell {
            Some(shell) => polygons[shell].push(ring),
            None => polygons[ring].insert(0, ring),
        }
    }
    polygons.retain(|polygon| !polygon.is_empty());
    polygons
}

/// For each ring, the shell that it is a hole of, or `None` if it is a shell.
fn find_shells(points: &[&[Point]]) -> Vec<Option<usize>> {
    let shapes = Vec::from_iter(points.iter().map(|ring| Shape::from_ring(ring.iter().copied())));
    let rings = Vec::from_iter(shapes.iter().zip(points).map(|(shape, points)| {
        let area = signed_area(points);
        Ring { prepared: Prepared::new(shape.view()), area: area.abs(), is_clockwise: area < 0.0 }
    }));

    // Larger rings first, so that whatever may surround a ring has been decided before it. An island that fills a hole
    // comes after that hole. A ring with no area stays a shell, for the caller's repair to deal with.
    let mut by_size = Vec::from_iter((0..rings.len()).filter(|&index| rings[index].area > 0.0));
    by_size.sort_by(|&a, &b| {
        let (a, b) = (&rings[a], &rings[b]);
        b.area.total_cmp(&a.area).then(a.is_clockwise.cmp(&b.is_clockwise))
    });
    let parents = find_parents(&rings, &by_size);
    let trusts_direction = nearly_all_holes_are_marked(&rings, &parents);
    let mut shell_of = vec![None; rings.len()];
    for index in by_size {
        let is_nested_shell = |outer: usize| trusts_direction && rings[outer].is_clockwise && rings[index].is_clockwise;
        shell_of[index] = parents[index].filter(|&outer| shell_of[outer].is_none() && !is_nested_shell(outer));
    }
    shell_of
}

/// For each ring, the smallest ring around it.
fn find_parents(rings: &[Ring<'_>], by_size: &[usize]) -> Vec<Option<usize>> {
    let ranked_box = |(rank, &index): (usize, &usize)| {
        let bounds = rings[index].prepared.bounds();
        GeomWithData::new(Rectangle::from_corners(bounds.min, bounds.max), rank)
    };
    let boxes = RTree::bulk_load(by_size.iter().enumerate().map(ranked_box).collect());

    let mut parents = vec![None; rings.len()];
    for (rank, &index) in by_size.iter().enumerate() {
        let bounds = rings[index].prepared.bounds();
        let nearby = boxes.locate_in_envelope_intersecting(AABB::from_corners(bounds.min, bounds.max));
        let mut larger = Vec::from_iter(nearby.map(|found| found.data).filter(|&other| other < rank));
        larger.sort_unstable();
        let smallest_first = || larger.iter().rev().map(|&other| by_size[other]);
        parents[index] = smallest_first()
            .find(|&outer| surrounds(&rings[outer], &rings[index]))
            .or_else(|| smallest_first().find(|&outer| is_stray_hole(&rings[outer], &rings[index])));
    }
    parents
}

/// Whether nearly all the rings that lie directly inside a clockwise one run anticlockwise.
fn nearly_all_holes_are_marked(rings: &[Ring<'_>], parents: &[Option<usize>]) -> bool {
    let inside = rings.iter().zip(parents).filter(|(_, parent)| parent.is_some_and(|outer| rings[outer].is_clockwise));
    let unmarked = inside.clone().filter(|(ring, _)| ring.is_clockwise).count();
    inside.count() - unmarked >= MARKED_HOLES_PER_UNMARKED * unmarked
}

/// A ring that merely repeats another, in the same direction, is not inside it.
fn surrounds(outer: &Ring<'_>, inner: &Ring<'_>) -> bool {
    let is_repeat = outer.is_clockwise == inner.is_clockwise && inner.prepared.bounds() == outer.prepared.bounds();
    !(is_repeat && inner.area == outer.area) && Predicate::Contains.holds(&outer.prepared, &inner.prepared)
}

/// Whether `inner` is marked as a hole and crosses `outer`, which is marked as a shell. That is invalid, but still a hole.
fn is_stray_hole(outer: &Ring<'_>, inner: &Ring<'_>) -> bool {
    outer.is_clockwise && !inner.is_clockwise && Predicate::Overlaps.holds(&outer.prepared, &inner.prepared)
}
