//! The tasks that open the tiles of a job's large folders.

use gis_input::{Batch, OpenedBatch, Source};
use taskbag_sdk::prelude::*;

use crate::files::Files;

/// Some tiles for one task to open.
#[derive(Serialize, Deserialize)]
pub struct Opening {
    layer: usize,
    batch: Batch,
}

/// What such a task opened.
#[derive(Serialize, Deserialize)]
pub struct Opened {
    layer: usize,
    batch: OpenedBatch,
}

impl Opening {
    /// There are none if one task can open all the layers. Options that cannot work are refused here.
    pub fn all(files: &Files) -> Result<Vec<Self>> {
        files.check()?;
        let mut all = Vec::new();
        for (layer, input) in files.layers.iter().enumerate() {
            all.extend(Batch::all(&input.file)?.into_iter().map(|batch| Self { layer, batch }));
        }
        Ok(all)
    }

    /// Opens the tiles.
    pub fn run(&self, files: &Files) -> Opened {
        Opened { layer: self.layer, batch: self.batch.open(&files.layers[self.layer].read) }
    }
}

/// Opens each layer, with the tiles that other tasks have opened.
pub fn sources(files: &Files, opened: &mut dyn Iterator<Item = Result<Opened>>) -> Result<Vec<Source>> {
    let mut batches = Vec::from_iter(files.layers.iter().map(|_| Vec::new()));
    for each in opened {
        let Opened { layer, batch } = each?;
        batches[layer].push(batch);
    }
    files.layers.iter().zip(batches).map(|(input, batches)| input.open(batches)).collect()
}
