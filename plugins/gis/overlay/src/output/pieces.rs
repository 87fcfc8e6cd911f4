//! Stores a part's pieces with their groups, so that the table of areas can count shared ground once.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use geometry::polygons::union;
use gis_formats::{Value, Values};
use gis_toolkit::Record;
use gis_toolkit::store::{Chunk, ChunkBuilder, SamplePoint};
use taskbag_clipper::{Bounds, Shape, ShapeRef};
use taskbag_sdk::prelude::*;

/// More pieces of one size at one place are stored as their union. Else each would be measured against all the others.
const MAX_PIECES_AT_PLACE: usize = 12;

#[derive(Serialize, Deserialize)]
pub struct StoredPieces {
    pub chunk: Chunk,
    pub samples: Vec<SamplePoint>,
    pub count: u32,
    pub vertices: u64,
}

impl StoredPieces {
    /// A piece has a value of this field for each group that it is in, in sorted order.
    pub const GROUP_FIELD: usize = 0;

    /// The groups of a piece that has been fetched.
    pub fn groups(piece: &Record) -> Vec<&str> {
        let text = |(_, value)| if let Value::Text(text) = value { Some(text) } else { None };
        piece.values.iter().filter_map(text).collect()
    }
}

#[derive(Default)]
pub struct PieceWriter {
    by_place: BTreeMap<(Place, BTreeSet<String>), Vec<Shape>>,
    /// The last piece, which has no place yet, and its groups.
    shape: Shape,
    groups: BTreeSet<String>,
}

impl PieceWriter {
    /// Rows that follow one another with the same shape, as those of a join do, are stored as one piece.
    pub fn add(&mut self, shape: ShapeRef<'_>, group: String) {
        if shape.is_empty() {
            return;
        }
        if shape != self.shape.view() {
            self.place_last();
            self.shape.append(shape);
        }
        self.groups.insert(group);
    }

    /// Returns `None` if there were no pieces.
    pub fn finish(mut self) -> Result<Option<StoredPieces>> {
        self.place_last();
        let (mut chunk, mut count, mut vertices) = (ChunkBuilder::default(), 0, 0);
        for ((_, groups), mut shapes) in self.by_place {
            if shapes.len() > MAX_PIECES_AT_PLACE {
                let united = union(&Vec::from_iter(shapes.iter().map(Shape::view)));
                shapes = vec![united.context("cannot unite overlapping pieces for --area-csv")?];
            }
            let mut values = Values::default();
            groups.iter().for_each(|group| values.push(StoredPieces::GROUP_FIELD, Value::Text(group)));
            for shape in shapes {
                chunk.push(count, "", shape.view().into(), shape.bounds(), &values);
                count += 1;
                vertices += shape.view().points().len() as u64;
            }
        }
        if count == 0 {
            return Ok(None);
        }
        Ok(Some(StoredPieces { samples: chunk.samples(), chunk: chunk.finish()?, count, vertices }))
    }

    fn place_last(&mut self) {
        if !self.shape.is_empty() {
            let key = (Place::of(self.shape.bounds()), take(&mut self.groups));
            self.by_place.entry(key).or_default().push(take(&mut self.shape));
        }
    }
}

/// The cell that holds the centre of a box, on a grid whose step is the power of two just below the box's size.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    exponent: i32,
    cell: [i64; 2],
}

impl Place {
    fn of(bounds @ Bounds { min, max }: Bounds) -> Self {
        let exponent = (max[0] - min[0]).max(max[1] - min[1]).log2().floor();
        Self { exponent: exponent as i32, cell: bounds.center().map(|at| (at / exponent.exp2()).floor() as i64) }
    }
}
