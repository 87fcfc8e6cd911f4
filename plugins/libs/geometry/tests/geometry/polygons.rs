//! Validity, repair, predicates and area, on shapes small enough to draw.

use geometry::{Flaw, Predicate, Prepared, mend, repair, validate};
use taskbag_clipper::Shape;

/// Reads `x y, x y, ...`, with `/` before each hole and `+` before each further polygon.
fn shape(text: &str) -> Shape {
    let point = |pair: &str| {
        let (x, y) = pair.trim().split_once(' ').unwrap();
        [x.parse().unwrap(), y.parse().unwrap()]
    };
    Shape::from_polygons(text.split('+').map(|polygon| polygon.split('/').map(|ring| ring.split(',').map(point))))
}

const SQUARE: &str = "0 0, 8 0, 8 8, 0 8";

#[test]
fn rings_may_touch_at_points() {
    for text in [
        "0 0, 0 0, 4 0, 8 0, 8 8, 8 8",
        "0 0, 8 0, 8 8, 0 8 / 4 0, 5 2, 3 2",
        "0 0, 8 0, 8 8, 0 8 / 4 0, 7 1, 7 2 / 4 0, 1 1, 1 2",
        "0 0, 8 0, 8 8, 0 8 / 1 1, 7 1, 7 7, 1 7 + 4 1, 7 4, 4 7, 1 4",
        "0 0, 4 0, 2 2, 4 4, 0 4 + 4 0, 8 2, 4 4",
    ] {
        assert_eq!(validate(shape(text).view()), Ok(()), "{text}");
        assert_eq!(mend(shape(text).view()), None);
    }
}

#[test]
fn each_flaw_is_named_and_repaired() {
    for (text, flaw, area) in [
        ("0 0, 8 0, NaN 3, 8 8, 1e200 1, 0 8", Flaw::BadCoordinate, 64.0),
        ("0 0, 8 0, 8 0", Flaw::TooFewPoints, 0.0),
        ("0 0, 4 0, 8 0", Flaw::SelfIntersection, 0.0),
        ("0 0, 8 8, 8 0, 0 8", Flaw::SelfIntersection, 32.0),
        ("0 0, 8 0, 12 0, 8 0, 8 8, 0 8", Flaw::RingTouchesItself, 64.0),
        ("0 0, 8 0, 8 8, 0 8 + 4 4, 12 4, 12 12, 4 12", Flaw::SelfIntersection, 112.0),
        ("0 0, 8 0, 8 8, 0 8 + 8 0, 9 0, 9 8, 8 8", Flaw::SelfIntersection, 72.0),
        ("0 0, 8 0, 8 8, 0 8 / 8 2, 10 4, 8 6, 6 4", Flaw::SelfIntersection, 60.0),
        ("0 0, 8 8, 8 0, 0 8 / 1 3, 2 4, 1 5 / 3 0, 5 0, 4 1", Flaw::SelfIntersection, 32.0),
        ("0 0, 8 0, 8 8, 0 8 / 0 0, 8 0, 8 8 + 9 0, 11 0, 11 1", Flaw::SelfIntersection, 33.0),
        ("0 0, 4 0, 3 2, 5 2, 4 0, 8 0, 8 8, 0 8", Flaw::RingTouchesItself, 62.0),
        ("0 0, 8 0, 8 8, 0 8 / 9 0, 11 0, 11 2", Flaw::HoleOutsideShell, 66.0),
        ("2 2, 4 2, 4 4, 2 4 / 0 0, 8 0, 8 8, 0 8", Flaw::HoleOutsideShell, 60.0),
        ("0 0, 8 0, 8 8, 0 8 / 1 1, 7 1, 7 7, 1 7 / 2 2, 3 2, 3 3", Flaw::NestedHoles, 28.0),
        ("0 0, 8 0, 8 8, 0 8 + 0 0, 3 2, 2 3", Flaw::NestedShells, 64.0),
        ("0 0, 8 0, 8 8, 0 8 / 4 0, 5 4, 3 4 / 4 8, 5 4, 6 6", Flaw::DisconnectedInterior, 57.0),
    ] {
        let broken = shape(text);
        assert_eq!(validate(broken.view()).map_err(|invalid| invalid.flaw), Err(flaw), "{text}");
        let repaired = repair(broken.view());
        assert_eq!((validate(repaired.view()), repaired.area()), (Ok(()), area), "{text}");
    }
}

#[test]
fn repair_keeps_vertices_that_are_finer_than_its_grid() {
    let bow_tie = shape("0.1 0.3, 1000 1000, 1000 0.7, 0.001 1000");
    let repaired = repair(bow_tie.view());
    assert!(bow_tie.view().points().iter().all(|point| repaired.view().points().contains(point)));
}

#[test]
fn each_relation_satisfies_its_own_predicates() {
    use Predicate::*;
    let holed = "0 0, 8 0, 8 8, 0 8 / 2 2, 6 2, 6 6, 2 6";
    let cases: [(&str, &str, &[Predicate]); 11] = [
        (SQUARE, "9 0, 10 0, 10 1", &[Disjoint]),
        (holed, "3 3, 4 3, 4 4", &[Disjoint]),
        (SQUARE, "8 4, 10 0, 10 8", &[Intersects, Touches]),
        (holed, "2 2, 6 2, 6 6, 2 6", &[Intersects, Touches]),
        (SQUARE, "4 4, 12 4, 12 12", &[Intersects, Overlaps]),
        (holed, "1 1, 7 1, 7 7, 1 7", &[Intersects, Overlaps]),
        (SQUARE, "0 0, 4 0, 4 4", &[Intersects, Contains, Covers]),
        ("0 0, 8 0, 8 8, 0 8 / 4 0, 5 2, 3 2", SQUARE, &[Intersects, Within]),
        (SQUARE, "8 8, 8 4, 8 0, 0 0, 0 8", &[Intersects, Contains, Within, Covers, Equals]),
        ("0 0, 8 0, 0 8", "4 4.000000000000001, 8 8, 4 8", &[Disjoint]),
        ("0 0, 2 0, 2 2 + 5 5, 6 5, 6 6", "0 0, 2 0, 2 2", &[Intersects, Contains, Covers]),
    ];
    for (first, second, expected) in cases {
        let shapes = [shape(first), shape(second)];
        let [a, b] = [0, 1].map(|side| Prepared::new(shapes[side].view()));
        let all = [Intersects, Contains, Within, Covers, Touches, Overlaps, Crosses, Equals, Disjoint];
        let found: Vec<_> = all.into_iter().filter(|predicate| predicate.holds(&a, &b)).collect();
        assert_eq!(found, expected, "{first} against {second}");
    }
}
