//! A part's pieces on a grid, in the blocks of `docs/reference/map-view.md`. The map and the preview are both made
//! from these.

use geometry::{Dimension, GeometryRef};
use gis_formats::Value;
use gis_toolkit::store::{curve, push_number, take_number};
use taskbag_clipper::{Bounds, Point};
use taskbag_sdk::prelude::*;

use super::layout::Layout;
use super::stats::Class;

/// How many cells span the longer side of the frame at each level of detail.
pub const LEVELS: [u32; 2] = [1 << 14, 1 << 30];
const BLOCK_FEATURES: usize = 256;
/// The map has an entry in its legend for each class of each of these, in the order in which they are drawn.
pub const DIMENSIONS: [Dimension; 3] = [Dimension::Polygon, Dimension::Line, Dimension::Point];
/// A frame around one point, or around one row of them, is widened to this share of its length or of its coordinates.
const MIN_SIDE_SHARES: [f64; 2] = [0.1, 1e-4];

/// The shapes at each level, and then the rows.
pub type Sections<T> = [T; LEVELS.len() + 1];

/// How many features each entry of the legend has.
type EntryCounts = [u64; DIMENSIONS.len() * Class::COUNT];

#[derive(Serialize, Deserialize)]
pub struct MapPart {
    /// Each holds one block after another.
    pub sections: Sections<Blob>,
    pub blocks: Vec<Block>,
    pub entry_counts: EntryCounts,
}

#[derive(Serialize, Deserialize)]
pub struct Block {
    pub features: usize,
    /// On the coarsest grid.
    pub bounds: [i32; 4],
    pub lengths: Sections<u64>,
}

/// The frame that the grids divide.
#[derive(Clone, Copy)]
pub struct Frame {
    pub origin: Point,
    pub size: Point,
    /// How long a unit of x is on the ground, in units of y.
    pub aspect: f64,
}

impl Frame {
    pub fn of(layout: &Layout) -> Self {
        let bounds @ Bounds { mut min, max } = layout.frame.bounds();
        if bounds.is_empty() {
            return Self { origin: [0.0; 2], size: [1.0; 2], aspect: 1.0 };
        }
        let mut size = [max[0] - min[0], max[1] - min[1]];
        let magnitude = max[0].abs().max(max[1].abs()).max(1.0);
        let min_side = (MIN_SIDE_SHARES[0] * size[0].max(size[1])).max(MIN_SIDE_SHARES[1] * magnitude);
        for axis in (0..2).filter(|&axis| bounds.min[axis] == max[axis]) {
            (min[axis], size[axis]) = (min[axis] - min_side / 2.0, min_side);
        }
        let latitude = layout.target.crs().filter(|crs| crs.is_geographic()).map(|_| min[1].midpoint(max[1]));
        Self { origin: min, size, aspect: latitude.filter(|y| y.abs() < 89.0).map_or(1.0, |y| y.to_radians().cos()) }
    }

    pub fn longer_side(self) -> f64 {
        self.size[0].max(self.size[1])
    }

    fn snap(self, point: Point, cells: u32) -> [i32; 2] {
        let fraction = |axis: usize| ((point[axis] - self.origin[axis]) / self.longer_side()).clamp(0.0, 1.0);
        [0, 1].map(|axis| (fraction(axis) * f64::from(cells) + 0.5) as i32)
    }
}

pub struct MapPartBuilder {
    frame: Frame,
    /// A preview needs only the coarsest level.
    in_detail: bool,
    pieces: Vec<Piece>,
    entry_counts: EntryCounts,
}

struct Piece {
    bounds: Bounds,
    sections: Sections<Vec<u8>>,
}

impl MapPartBuilder {
    pub fn new(layout: &Layout, in_detail: bool) -> Self {
        Self { frame: Frame::of(layout), in_detail, pieces: Vec::new(), entry_counts: EntryCounts::default() }
    }

    /// Adds a feature of the map for each dimension that `piece` has.
    pub fn add(&mut self, piece: GeometryRef<'_>, class: Class, values: &[Value<'_>]) -> Result<()> {
        for (index, dimension) in DIMENSIONS.into_iter().enumerate().filter(|(_, each)| piece.part_count(*each) > 0) {
            let rings: Vec<&[Point]> = match dimension {
                Dimension::Polygon => piece.polygons.rings().collect(),
                Dimension::Line => piece.lines.iter().collect(),
                Dimension::Point => piece.points.chunks(1).collect(),
            };
            let entry = index * Class::COUNT + class as usize;
            self.entry_counts[entry] += 1;
            let mut sections = [self.encode(&rings, entry, LEVELS[0]), Vec::new(), Vec::new()];
            if self.in_detail {
                let row = values.iter().map(|value| value.kind().map(|_| value.to_text()));
                sections[1] = self.encode(&rings, entry, LEVELS[1]);
                sections[2] = serde_json::to_vec(&Vec::from_iter(row))?;
            }
            self.pieces.push(Piece { bounds: Bounds::of(piece.vertices(dimension)), sections });
        }
        Ok(())
    }

    fn encode(&self, rings: &[&[Point]], legend_entry: usize, cells: u32) -> Vec<u8> {
        let (mut bytes, mut previous) = (Vec::new(), [0, 0]);
        push_number(legend_entry, &mut bytes);
        push_number(rings.len(), &mut bytes);
        for ring in rings {
            let mut points: Vec<_> = ring.iter().map(|&point| self.frame.snap(point, cells)).collect();
            points.dedup();
            push_number(points.len(), &mut bytes);
            for point in points {
                (0..2).for_each(|axis| push_number(point[axis] - previous[axis], &mut bytes));
                previous = point;
            }
        }
        bytes
    }

    pub fn finish(mut self) -> MapPart {
        self.pieces.sort_by_cached_key(|piece| curve::key(piece.bounds.center()));
        let (mut sections, mut blocks) = (Sections::<Vec<u8>>::default(), Vec::new());
        for pieces in self.pieces.chunks(BLOCK_FEATURES) {
            let section = |index: usize| Vec::from_iter(pieces.iter().map(|piece| &piece.sections[index][..]));
            let block = [section(0).concat(), section(1).concat(), [b"[", &section(2).join(&b',')[..], b"]"].concat()];
            sections.iter_mut().zip(&block).for_each(|(section, bytes)| section.extend(bytes));
            let Bounds { min, max } = pieces.iter().fold(Bounds::EMPTY, |all, piece| all.union(piece.bounds));
            let [[left, bottom], [right, top]] = [min, max].map(|corner| self.frame.snap(corner, LEVELS[0]));
            // Snapping moves a corner by up to half a cell, and the finer level has to fit as well.
            let bounds = [left - 1, bottom - 1, right + 1, top + 1];
            blocks.push(Block { features: pieces.len(), bounds, lengths: block.map(|bytes| bytes.len() as u64) });
        }
        MapPart { sections: sections.map(Blob::new), blocks, entry_counts: self.entry_counts }
    }
}

/// Takes one feature from the front of `bytes`, and returns its entry in the legend and its rings.
pub fn take_shape(bytes: &mut &[u8]) -> Option<(usize, Vec<Vec<[i32; 2]>>)> {
    let (class, rings): (usize, usize) = (take_number(bytes)?, take_number(bytes)?);
    let mut point = [0, 0];
    let mut take_ring = || {
        let points: usize = take_number(bytes)?;
        let mut take_point = || {
            point = [point[0] + take_number::<i32>(bytes)?, point[1] + take_number::<i32>(bytes)?];
            Some(point)
        };
        (0..points).map(|_| take_point()).collect()
    };
    Some((class, (0..rings).map(|_| take_ring()).collect::<Option<_>>()?))
}
