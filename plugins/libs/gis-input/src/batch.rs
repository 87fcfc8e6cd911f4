//! Opens the tiles of a large folder in many tasks.

use std::collections::HashMap;

use gis_formats::{ReadOptions, extension};
use taskbag_sdk::prelude::*;

use crate::folder;
use crate::tile::Tile;

/// A task opens this many plain files.
const BATCH_WEIGHT: usize = 64;
/// An archive is unpacked whole, so it counts as this many.
const ARCHIVE_WEIGHT: usize = 16;

/// Files of a folder for one task to open.
#[derive(Serialize, Deserialize)]
pub struct Batch(Vec<Input>);

/// The tiles of a batch. A file that failed is not among them, and [`Source`](crate::Source) opens it again to learn why.
#[derive(Serialize, Deserialize)]
pub struct OpenedBatch(Vec<Tile>);

impl Batch {
    /// The batches of an input. There are none if it is a file, or a folder that one task can open.
    pub fn all(input: &InputFileOrFolder) -> Result<Vec<Self>> {
        let (mut batches, mut weight) = (Vec::<Self>::new(), BATCH_WEIGHT);
        for file in folder::possible_tiles(input.name(), &input.files())? {
            if weight >= BATCH_WEIGHT {
                batches.push(Self(Vec::new()));
                weight = 0;
            }
            weight += if matches!(&*extension(file.name()), "zip" | "gz") { ARCHIVE_WEIGHT } else { 1 };
            batches.last_mut().into_iter().for_each(|batch| batch.0.push(file.clone()));
        }
        Ok(if batches.len() > 1 { batches } else { Vec::new() })
    }

    /// Opens its files, with the options that the layer will be read with.
    pub fn open(&self, options: &ReadOptions) -> OpenedBatch {
        OpenedBatch(self.0.iter().filter_map(|file| folder::open_tile(file, options).ok()?).collect())
    }
}

/// The tiles by their paths.
pub fn by_name(batches: Vec<OpenedBatch>) -> HashMap<String, Tile> {
    batches.into_iter().flat_map(|batch| batch.0).map(|tile| (tile.name().to_owned(), tile)).collect()
}
