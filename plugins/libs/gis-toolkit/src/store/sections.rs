//! Stores large polygons in sections, so that a task can fetch just the part that it needs.

use bytemuck::{Pod, Zeroable, cast, cast_slice};
use geometry::Prepared;
use geometry::polygons::crop;
use taskbag_clipper::{Bounds, Point, Shape, ShapeRef};
use taskbag_sdk::prelude::*;

use super::corners::{Corners, round_outwards, to_bounds};
use super::curve;
use super::ranges::FetchedRanges;

/// Fewer points are fetched in about the time of one request.
const MIN_SHAPE_POINTS: usize = 16_000;
const MAX_SECTION_POINTS: usize = 256;

/// What a section is to its ring.
const STARTS_SHELL: u16 = 0;
const STARTS_HOLE: u16 = 1;
const CONTINUES: u16 = 2;

/// Some consecutive points of one ring.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Section {
    first: Point,
    /// Holds its points, and the next point of the ring.
    corners: Corners,
    /// Where its points are stored.
    start: u32,
    points: u16,
    role: u16,
}

impl Section {
    fn bounds(&self) -> Bounds {
        to_bounds(self.corners)
    }

    fn byte_range(&self) -> [u32; 2] {
        [self.start, self.start + u32::from(self.points) * size_of::<Point>() as u32]
    }
}

/// Appends the points of a large shape to `out`, neighbouring sections together, and returns the sections in the shape's
/// order. There are none if the shape is better stored whole.
pub fn store(shape: ShapeRef<'_>, out: &mut Vec<u8>) -> Vec<Section> {
    if shape.points().len() < MIN_SHAPE_POINTS || !to_bounds(round_outwards(shape.bounds())).contains(shape.bounds()) {
        return Vec::new();
    }
    let (mut sections, mut parts) = (Vec::new(), Vec::new());
    for (place, ring) in shape.polygons().flat_map(|polygon| polygon.rings().enumerate()) {
        let mut role = if place == 0 { STARTS_SHELL } else { STARTS_HOLE };
        for (part, number) in ring.chunks(MAX_SECTION_POINTS).zip(1..) {
            let next = ring.get(number * MAX_SECTION_POINTS).unwrap_or(&ring[0]);
            let corners = round_outwards(Bounds::of(part).union(Bounds::at(*next)));
            parts.push((sections.len(), part));
            sections.push(Section { first: part[0], corners, start: 0, points: part.len() as u16, role });
            role = CONTINUES;
        }
    }
    parts.sort_by_cached_key(|&(index, _)| curve::key(sections[index].bounds().center()));
    out.reserve(size_of_val(shape.points()));
    for (index, part) in parts {
        sections[index].start = out.len() as u32;
        out.extend_from_slice(cast_slice(part));
    }
    sections
}

/// Fetches the whole shape.
pub fn fetch(chunk: &Blob, sections: &[Section]) -> Result<Shape> {
    assemble(chunk, &Vec::from_iter(sections.iter().map(|section| (section, true))))
}

/// Fetches a shape that is within the stored one's box, and has the same edges and interior in `window`. It is valid if
/// the stored one is.
///
/// Rings that are far from the window are left out. If most of the rest is far too, each far section is replaced by a
/// straight line. The rings may then cross, so they are cropped to a frame that lies between those lines and the window.
pub fn fetch_near(chunk: &Blob, sections: &[Section], window: Bounds) -> Result<Shape> {
    let window = to_bounds(round_outwards(window));
    let enclose = |ring: &[Section]| ring.iter().map(Section::bounds).fold(Bounds::EMPTY, Bounds::union);
    let near = sections.iter().map(Section::bounds).filter(|bounds| bounds.intersects(window));
    let frame = near.fold(window, Bounds::union);
    let mut wanted = Vec::new();
    for ring in sections.chunk_by(|_, next| next.role == CONTINUES) {
        let bounds = enclose(ring);
        // The turn at a ring's westernmost point tells which way it runs.
        let is_needed = |own: Bounds| own.intersects(frame) || own.min[0] == bounds.min[0];
        if bounds.intersects(window) {
            wanted.extend(ring.iter().map(|section| (section, is_needed(section.bounds()))));
        }
    }
    let points =
        |needed| wanted.iter().filter(|each| each.1 == needed).map(|each| u32::from(each.0.points)).sum::<u32>();
    if points(false) <= points(true) {
        wanted.iter_mut().for_each(|(_, is_needed)| *is_needed = true);
        return assemble(chunk, &wanted);
    }
    crop(&Prepared::new(assemble(chunk, &wanted)?.view()), frame).context("cannot crop a large polygon")
}

/// Each section comes with whether to fetch it. Of the others, only the first point is used.
fn assemble(chunk: &Blob, sections: &[(&Section, bool)]) -> Result<Shape> {
    let mut ranges = Vec::from_iter(sections.iter().filter(|each| each.1).map(|each| each.0.byte_range()));
    ranges.sort_unstable();
    let (fetched, mut shape) = (FetchedRanges::fetch((chunk, &ranges))?, Shape::new());
    for ring in sections.chunk_by(|_, (next, _)| next.role == CONTINUES) {
        let (start, _) = ring[0];
        if start.role == STARTS_SHELL {
            shape.end_polygon();
        }
        for &(section, is_fetched) in ring {
            let bytes = if is_fetched { fetched.get(section.byte_range()) } else { cast_slice(&section.first) };
            bytes.as_chunks::<{ size_of::<Point>() }>().0.iter().for_each(|&point| shape.push_point(cast(point)));
        }
        // A shape drops one closing point, which must not be a repeated vertex.
        shape.push_ring([start.first]);
    }
    shape.end_polygon();
    Ok(shape)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use geometry::polygons::intersection;
    use taskbag_sdk::Rng;

    use super::*;

    /// A ring that winds outwards and back, so that straight lines across its sections cross one another.
    fn spiral() -> Vec<Point> {
        let at = |step: u32, offset: f64| {
            let turns = f64::from(step) / 4_500.0;
            [(turns * TAU).cos(), (turns * TAU).sin()].map(|along| along * (5.0 + turns + offset))
        };
        (0..9_000).map(|step| at(step, 0.0)).chain((0..9_000).rev().map(|step| at(step, 0.03))).collect()
    }

    #[test]
    fn the_part_near_a_window_is_valid_and_is_the_same_there() {
        let square = |x: f64, side: f64| vec![[x, 0.1], [x + side, 0.1], [x + side, 0.1 + side], [x, 0.1 + side]];
        let whole = Shape::from_polygons([vec![spiral(), square(6.01, 0.01)], vec![square(0.0, 1.0)]]);
        let mut bytes = Vec::new();
        let sections = store(whole.view(), &mut bytes);
        let chunk = Blob::new(bytes);
        assert!(fetch(&chunk, &sections).unwrap() == whole);

        let (mut rng, prepared, mut points) = (Rng::with_seed(1), Prepared::new(whole.view()), 0);
        let corners = (0..20).map(|_| [(); 2].map(|()| 12.0 * rng.f64() - 7.0));
        for [x, y] in corners.chain([[5.0, -0.5], [-0.5, -0.5]]) {
            let triangle = Shape::from_ring([[x, y], [x + 2.0, y], [x + 1.0, y + 2.0]]);
            let near = fetch_near(&chunk, &sections, triangle.bounds()).unwrap();
            assert_eq!(geometry::validate(near.view()), Ok(()));
            let vertices = |shape: &Prepared<'_>| {
                let piece = intersection(&Prepared::new(triangle.view()), shape).unwrap();
                let mut vertices = Vec::from_iter(piece.view().points().iter().map(|point| point.map(f64::to_bits)));
                vertices.sort_unstable();
                vertices
            };
            assert_eq!(vertices(&Prepared::new(near.view())), vertices(&prepared));
            points += near.view().points().len();
        }
        assert!(points < 22 * whole.view().points().len() / 2, "{points}");
    }
}
