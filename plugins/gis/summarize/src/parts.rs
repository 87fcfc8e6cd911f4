//! Divides one feature among the zones near it.
//!
//! A zone includes its border. What lies on the borders of several zones is in each, but its share of the feature is
//! divided equally among them, so that sums over neighbouring zones count it once.

use std::cmp::Ordering;

use geometry::{LinesRef, Location, Prepared, PreparedGeometry, Stretch, join_stretches, polygons};
use gis_toolkit::prelude::*;
use taskbag_clipper::{Point, Shape, ShapeRef};

use crate::meters::Meters;

/// A piece that lacks less than this fraction of a polygon's area differs from it only by rounding.
const MAX_ROUNDING: f64 = 1e-10;

/// What one zone has of a feature.
pub struct Part {
    pub zone: usize,
    /// The count of its points, or its metres or square metres.
    pub size: f64,
    /// The fraction of the feature's values that the zone gets.
    pub share: f64,
    /// The piece, if the feature is a polygon.
    pub shape: Shape,
}

/// The zones of a task, and the indices of those near the feature.
#[derive(Clone, Copy)]
pub struct Near<'a> {
    pub zones: &'a [Prepared<'a>],
    pub indices: &'a [usize],
}

impl<'a> Near<'a> {
    fn iter(self) -> impl Iterator<Item = (usize, &'a Prepared<'a>)> {
        self.indices.iter().map(move |&index| (index, &self.zones[index]))
    }
}

pub fn of_points(points: &[Point], near: Near<'_>, parts: &mut Vec<Part>) {
    let mut on_border = Vec::new();
    for &point in points {
        let mut add = |zone: usize, weight: f64| {
            let share = weight / points.len() as f64;
            match parts.binary_search_by_key(&zone, |part| part.zone) {
                Ok(at) => (parts[at].size, parts[at].share) = (parts[at].size + 1.0, parts[at].share + share),
                Err(at) => parts.insert(at, Part { zone, size: 1.0, share, shape: Shape::new() }),
            }
        };
        on_border.clear();
        for (index, zone) in near.iter() {
            match zone.locate(point) {
                Location::Interior => add(index, 1.0),
                Location::Boundary => on_border.push(index),
                Location::Exterior => {}
            }
        }
        on_border.iter().for_each(|&index| add(index, 1.0 / on_border.len() as f64));
    }
}

pub fn of_lines(lines: LinesRef<'_>, near: Near<'_>, meters: &mut Meters, parts: &mut Vec<Part>) -> Result<()> {
    let feature = PreparedGeometry::new(GeometryRef { lines, ..GeometryRef::default() });
    let mut on_border = Vec::new();
    for (index, zone) in near.iter() {
        let stretches = feature.stretches_in(zone);
        let inside = join_stretches(&stretches);
        if !inside.is_empty() {
            let along_border = stretches.into_iter().filter(|stretch| stretch.location == Location::Boundary);
            on_border.extend(along_border.map(|stretch| (parts.len(), stretch)));
            let size = meters.metres(inside.view())?;
            parts.push(Part { zone: index, size, share: size, shape: Shape::new() });
        }
    }
    on_border.sort_by_key(|(_, stretch)| stretch.edge);
    for of_one_edge in on_border.chunk_by(|a, b| a.1.edge == b.1.edge) {
        divide_border(of_one_edge, meters, parts)?;
    }
    if !parts.is_empty() {
        // Until here, a share was in metres.
        let whole = meters.metres(lines)?;
        parts.iter_mut().for_each(|part| part.share = fraction(part.share, whole));
    }
    Ok(())
}

/// Takes from each part the metres of one edge that it must leave to other zones with the same border.
fn divide_border(stretches: &[(usize, Stretch)], meters: &mut Meters, parts: &mut [Part]) -> Result<()> {
    let mut cuts: Vec<Point> = stretches.iter().flat_map(|(_, stretch)| stretch.ends).collect();
    // The points lie on one straight line, so this is their order along it.
    let order = |a: &Point, b: &Point| a.partial_cmp(b).unwrap_or(Ordering::Equal);
    cuts.sort_by(order);
    cuts.dedup();
    // The pieces between neighbouring cuts that a stretch is made of.
    let pieces = |stretch: &Stretch| {
        let [start, end] = stretch.ends.map(|end| cuts.partition_point(|cut| order(cut, &end).is_lt()));
        start.min(end)..start.max(end)
    };
    let mut zone_counts = vec![0.0; cuts.len()];
    stretches.iter().flat_map(|(_, stretch)| pieces(stretch)).for_each(|piece| zone_counts[piece] += 1.0);
    for (part, stretch) in stretches {
        for piece in pieces(stretch) {
            let metres = meters.metres(LinesRef { points: &cuts[piece..piece + 2], ends: &[2] })?;
            parts[*part].share -= metres - metres / zone_counts[piece];
        }
    }
    Ok(())
}

pub fn of_polygons(shape: ShapeRef<'_>, near: Near<'_>, meters: &mut Meters, parts: &mut Vec<Part>) -> Result<()> {
    let (feature, whole) = (Prepared::new(shape), meters.square_metres(shape)?);
    for (index, zone) in near.iter() {
        let piece = polygons::intersection(&feature, zone)?;
        if !piece.is_empty() {
            let size = if is_whole(&piece, feature.area()) { whole } else { meters.square_metres(piece.view())? };
            parts.push(Part { zone: index, size, share: fraction(size, whole), shape: piece });
        }
    }
    Ok(())
}

/// Whether a piece is all of the polygon that has `whole_area` on the map.
pub fn is_whole(piece: &Shape, whole_area: f64) -> bool {
    piece.area() >= (1.0 - MAX_ROUNDING) * whole_area
}

/// At most 1, even for a feature at a pole, which can have a size on the map and none on the ground.
pub fn fraction(part: f64, whole: f64) -> f64 {
    if part < whole { part / whole } else { 1.0 }
}
