//! Making invalid shapes valid.

use taskbag_clipper::{Error, Point, PolygonRef, Shape, ShapeRef};

use crate::engine::{Operation, Path, combine, paths};
use crate::predicate::interiors_meet;
use crate::prepared::Prepared;
use crate::ring::Ring;
use crate::validity::{is_usable, validate};

/// A valid shape with the area that `shape` was meant to have, which may be none.
///
/// A ring encloses whatever it winds around, in either direction, so both lobes of a bow-tie stay. Holes are cut from
/// their shell, a hole that takes nothing from its shell becomes a polygon, and polygons that overlap are united.
/// Points with an unusable coordinate are left out.
///
/// ```
/// use taskbag_clipper::Shape;
///
/// let bow_tie = Shape::from_ring([[0.0, 0.0], [2.0, 2.0], [2.0, 0.0], [0.0, 2.0]]);
/// assert_eq!(geometry::repair(bow_tie.view()).area(), 2.0);
/// ```
pub fn repair(shape: ShapeRef<'_>) -> Shape {
    try_repair(shape).unwrap_or_default()
}

/// The repair of `shape`, or `None` if it is valid as it is.
pub fn mend(shape: ShapeRef<'_>) -> Option<Shape> {
    validate(shape).is_err().then(|| repair(shape))
}

fn try_repair(shape: ShapeRef<'_>) -> Result<Shape, Error> {
    let mut parts = Shape::new();
    for polygon in shape.polygons() {
        add_polygon(polygon, &mut parts)?;
    }
    united(parts)
}

/// Adds valid polygons, which may overlap one another.
fn add_polygon(polygon: PolygonRef<'_>, parts: &mut Shape) -> Result<(), Error> {
    let whole = Shape::from_polygons([polygon.rings().map(|ring| ring.iter().copied())]);
    if validate(whole.view()).is_ok() {
        parts.push_polygon(paths(whole.view()));
        return Ok(());
    }
    drop(whole);
    let shell = [usable(polygon.shell())];
    let holes = polygon.holes().map(enclosed).collect::<Result<_, _>>()?;
    let (holes, strays) = separate_strays(&shell[0], holes)?;
    strays.iter().for_each(|stray| parts.append(stray.view()));
    let holes = Vec::from_iter(holes.into_iter().flat_map(|hole| paths(hole.view())));
    let mut rest = combine(Operation::Difference, &shell, &holes)?;
    if rest.is_empty() && !holes.is_empty() {
        // The shell lies inside its hole, so they were listed the wrong way round.
        rest = combine(Operation::Difference, &holes, &shell)?;
    }
    parts.append(rest.view());
    Ok(())
}

/// Returns the holes that take some area from `shell`, and then those that take none.
fn separate_strays(shell: &[Point], holes: Vec<Shape>) -> Result<(Vec<Shape>, Vec<Shape>), Error> {
    if shell.is_empty() || holes.is_empty() {
        return Ok((Vec::new(), holes));
    }
    // One vertex inside the shell settles most holes, and then the shell needs no repair of its own.
    let ring = Ring::as_given(shell);
    let is_inside = |&point: &Point| ring.winding(point) != 0 && ring.node_at(point).edges.is_empty();
    let (mut taking, unsettled): (Vec<_>, Vec<_>) =
        holes.into_iter().partition(|hole| hole.view().points().iter().any(is_inside));
    let mut strays = Vec::new();
    if unsettled.iter().any(|hole| !hole.is_empty()) {
        let shell = enclosed(shell)?;
        let shell = Prepared::new(shell.view());
        for hole in unsettled {
            if interiors_meet(&shell, &Prepared::new(hole.view())) { &mut taking } else { &mut strays }.push(hole);
        }
    }
    Ok((taking, strays))
}

fn united(polygons: Shape) -> Result<Shape, Error> {
    if validate(polygons.view()).is_ok() {
        return Ok(polygons);
    }
    let paths = paths(polygons.view());
    drop(polygons);
    combine(Operation::Difference, &paths, &[])
}

fn enclosed(ring: &[Point]) -> Result<Shape, Error> {
    let shape = Shape::from_ring(usable(ring));
    match validate(shape.view()) {
        Ok(()) => Ok(shape),
        Err(_) => combine(Operation::Difference, &[shape.view().points().to_vec()], &[]),
    }
}

fn usable(ring: &[Point]) -> Path {
    ring.iter().copied().filter(|&point| is_usable(point)).collect()
}
