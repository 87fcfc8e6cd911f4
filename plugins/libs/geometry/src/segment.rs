//! Exact tests on points and straight segments.

use std::cmp::Ordering;

use taskbag_clipper::{Bounds, Point};

/// A start and an end.
pub type Segment = [Point; 2];

/// How two segments meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contact {
    /// At one point, which is an end of neither.
    Cross,
    /// At one point, which is an end of at least one.
    Touch(Point),
    /// Along the stretch between two points.
    Overlap(Point, Point),
}

/// Positive if `point` is left of the line through `segment`, negative if right, zero if on it. The sign is exact.
#[inline]
pub fn side([start, end]: Segment, point: Point) -> f64 {
    let coord = |[x, y]: Point| robust::Coord { x, y };
    robust::orient2d(coord(start), coord(end), coord(point))
}

/// The smallest box around `segment`.
#[inline]
pub fn bounds([start, end]: Segment) -> Bounds {
    Bounds::at(start).union(Bounds::at(end))
}

/// Whether `a` comes before `b`, by x and then by y.
#[inline]
pub(crate) fn precedes(a: Point, b: Point) -> bool {
    if a[0] == b[0] { a[1] < b[1] } else { a[0] < b[0] }
}

/// Whether `point` lies on `segment`, its ends included.
#[inline]
pub(crate) fn passes_through(segment: Segment, point: Point) -> bool {
    Bounds::of(&segment).contains(Bounds::at(point)) && side(segment, point) == 0.0
}

/// How two segments of non-zero length meet, if they do.
#[inline]
pub fn contact(a: Segment, b: Segment) -> Option<Contact> {
    let one_side = |[start, end]: [f64; 2]| (start > 0.0 && end > 0.0) || (start < 0.0 && end < 0.0);
    let b_sides = [side(a, b[0]), side(a, b[1])];
    if one_side(b_sides) {
        return None;
    }
    if b_sides == [0.0; 2] {
        return collinear_contact(a, b);
    }
    let a_sides = [side(b, a[0]), side(b, a[1])];
    if one_side(a_sides) {
        return None;
    }
    let ends = [(a_sides[0], a[0]), (a_sides[1], a[1]), (b_sides[0], b[0]), (b_sides[1], b[1])];
    Some(ends.iter().find(|end| end.0 == 0.0).map_or(Contact::Cross, |end| Contact::Touch(end.1)))
}

fn collinear_contact(a: Segment, b: Segment) -> Option<Contact> {
    let [a, b] = [a, b].map(|[start, end]| if precedes(start, end) { [start, end] } else { [end, start] });
    let from = if precedes(a[0], b[0]) { b[0] } else { a[0] };
    let to = if precedes(a[1], b[1]) { a[1] } else { b[1] };
    if from == to { Some(Contact::Touch(from)) } else { precedes(from, to).then_some(Contact::Overlap(from, to)) }
}

/// Where two segments cross, rounded. It does not depend on their order or direction, so neighbours that share an
/// edge get the same point.
pub fn crossing_point(a: Segment, b: Segment) -> Point {
    let [a, b] = [a, b].map(|[start, end]| if precedes(start, end) { [start, end] } else { [end, start] });
    let length = |[start, end]: Segment| (end[0] - start[0]).abs() + (end[1] - start[1]).abs();
    // The error grows with the length of the segment that is cut.
    let (cut, other) = if (length(a), a) < (length(b), b) { (a, b) } else { (b, a) };
    let (before, after) = (side(other, cut[0]).abs(), side(other, cut[1]).abs());
    let share = before / (before + after);
    let shared = Bounds::of(&a).intersection(Bounds::of(&b));
    let along = |axis: usize| cut[0][axis] + share * (cut[1][axis] - cut[0][axis]);
    [0, 1].map(|axis| along(axis).clamp(shared.min[axis], shared.max[axis]))
}

/// Increases along `segment`, for points on it or nearly so. The first element is for the axis that it follows most.
pub(crate) fn progress([start, end]: Segment, point: Point) -> [f64; 2] {
    let main = usize::from((end[1] - start[1]).abs() > (end[0] - start[0]).abs());
    // Adding zero turns -0.0 into 0.0.
    [main, 1 - main].map(|axis| if start[axis] < end[axis] { point[axis] } else { -point[axis] } + 0.0)
}

/// What `segment` adds to the winding number at `point`. A point on the segment is treated as lying just east of it,
/// or just north if the segment is horizontal.
#[inline]
pub fn winding(segment: Segment, point: Point) -> i32 {
    match (segment[0][1] <= point[1], segment[1][1] <= point[1]) {
        (true, false) => i32::from(side(segment, point) > 0.0),
        (false, true) => -i32::from(side(segment, point) < 0.0),
        _ => 0,
    }
}

/// Orders the directions from `centre` to `a` and to `b`, anticlockwise from just past south.
pub(crate) fn compare_directions(centre: Point, a: Point, b: Point) -> Ordering {
    let within_half = || 0.0.partial_cmp(&side([centre, a], b)).unwrap_or(Ordering::Equal);
    precedes(a, centre).cmp(&precedes(b, centre)).then_with(within_half)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: Segment = [[0.0, 0.0], [4.0, 0.0]];

    #[test]
    fn each_kind_of_contact_is_told_apart() {
        assert_eq!(contact(BASE, [[1.0, -1.0], [1.0, 1.0]]), Some(Contact::Cross));
        assert_eq!(contact(BASE, [[1.0, 0.0], [1.0, 1.0]]), Some(Contact::Touch([1.0, 0.0])));
        assert_eq!(contact(BASE, [[5.0, 0.0], [4.0, 0.0]]), Some(Contact::Touch([4.0, 0.0])));
        assert_eq!(contact(BASE, [[5.0, 0.0], [3.0, 0.0]]), Some(Contact::Overlap([3.0, 0.0], [4.0, 0.0])));
        assert_eq!(contact(BASE, [[5.0, 0.0], [6.0, 0.0]]), None);
        assert_eq!(contact(BASE, [[1.0, 1e-30], [1.0, 1.0]]), None);
    }

    #[test]
    fn a_crossing_is_the_same_point_from_either_side() {
        let (a, b) = ([[0.1, 0.2], [7.3, 5.9]], [[0.7, 4.1], [6.7, 0.3]]);
        assert_eq!(crossing_point(a, b), crossing_point([b[1], b[0]], [a[1], a[0]]));
    }
}
