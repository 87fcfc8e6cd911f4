//! Combines areas with i_overlay, on a 53-bit integer grid.

use std::collections::BTreeMap;

use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::{IntOverlayOptions, Overlay, ShapeType};
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::core::solver::Solver;
use i_overlay::i_float::int::point::IntPoint;
use taskbag_clipper::{Bounds, Error, Point, Shape};

use super::grid::Grid;
use super::operation::{Operation, Path};
use crate::prepared::Prepared;
use crate::validity::validate;

/// How many times to leave only the vertices near a flaw snapped to the grid, before leaving all of them snapped.
const MAX_LOCAL_ATTEMPTS: usize = 8;

/// As [`combine`](super::combine()).
pub fn combine(operation: Operation, first: &[Path], second: &[Path]) -> Result<Shape, Error> {
    let all = || first.iter().chain(second);
    let grid = Grid::over(all().fold(Bounds::EMPTY, |bounds, path| bounds.union(Bounds::of(path))));
    let options = IntOverlayOptions {
        preserve_input_collinear: true,
        preserve_output_collinear: true,
        ..IntOverlayOptions::ogc()
    };
    let mut overlay = Overlay::<i64>::new_custom(all().map(Vec::len).sum(), options, Solver::AUTO);
    for (paths, role) in [(first, ShapeType::Subject), (second, ShapeType::Clip)] {
        paths.iter().for_each(|path| overlay.add_path_iter(path.iter().map(|&point| grid.snap(point)), role));
    }
    let rule = match operation {
        Operation::Intersection => OverlayRule::Intersect,
        Operation::Difference => OverlayRule::Difference,
        Operation::Union => OverlayRule::Union,
    };
    let polygons = overlay.overlay(rule, FillRule::NonZero);
    if polygons.is_empty() {
        return Ok(Shape::new());
    }
    let moved = all().flatten().map(|&point| (grid.snap(point), point)).filter(|&(node, at)| grid.point(node) != at);
    restore(&polygons, grid, moved.collect())
}

/// Converts the polygons back to floats. As many of the `moved` vertices as validity allows get their input coordinates.
fn restore(
    polygons: &[Vec<Vec<IntPoint<i64>>>],
    grid: Grid,
    mut moved: BTreeMap<IntPoint<i64>, Point>,
) -> Result<Shape, Error> {
    let mut attempts = 0;
    loop {
        let point = |node: &IntPoint<i64>| moved.get(node).copied().unwrap_or_else(|| grid.point(*node));
        let shape = Shape::from_polygons(polygons.iter().map(|rings| rings.iter().map(|ring| ring.iter().map(point))));
        let Err(invalid) = validate(shape.view()) else { return Ok(shape) };
        if moved.is_empty() {
            return Err(Error::new(format!("the result could not be made valid: {invalid}")));
        }
        attempts += 1;
        if attempts > MAX_LOCAL_ATTEMPTS {
            moved.clear();
        }
        let spot = Bounds::at(invalid.at);
        for ring in Prepared::new(shape.view()).rings() {
            ring.for_each_edge(spot, |edge| edge.iter().for_each(|&end| _ = moved.remove(&grid.snap(end))));
        }
    }
}
