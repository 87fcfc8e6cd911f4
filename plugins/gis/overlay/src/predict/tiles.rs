//! Cuts the plane into tiles, so that a prediction generates and clips the features of only a few.

use gis_toolkit::input::{LayerStats, Layers};
use gis_toolkit::plan::budget;
use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

use super::model::{LayerModel, SyntheticFeature};
use crate::options::{Overlay, Strategy};
use crate::output::Layout;
use crate::plan::{Pass, Planner};
use crate::side::{Both, Side};

/// Smaller layers are read whole in a moment.
const MIN_BYTES: u64 = 8 << 20;
/// Each layer's sample is this fraction of both files, within `SAMPLE_BYTES`.
const BYTES_PER_SAMPLED_BYTE: u64 = 200;
const SAMPLE_BYTES: (u64, u64) = (512 << 10, 24 << 20);
/// A task holds the features of its tile.
const MAX_TILE_BYTES: u64 = 24 << 20;
/// For the layer with fewer features. With smaller cells, chance would look like crowding.
const CELLS: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
pub struct Tiles {
    models: Both<LayerModel>,
    /// The layer with more features. Its cells are the tiles.
    finer: Side,
    count: usize,
    budget: u64,
    pub layout: Blob,
}

impl Tiles {
    /// Synthetic layers predict only the work on nearby pairs. A remainder is many times cheaper where neighbours share
    /// their borders, which synthetic ones do not. The other strategies, and the table of areas, need the whole plan.
    pub fn can_predict(options: &Overlay, bytes: u64) -> bool {
        let is_pairwise = match Pass::all(options)[..] {
            [Pass::Cut { remainder, .. }] => !remainder,
            [Pass::Join] => options.pairs_by_boxes(),
            _ => false,
        };
        is_pairwise && bytes >= MIN_BYTES && options.strategy == Strategy::Dynamic && options.area_csv.is_none()
    }

    /// Reads a sample of each layer. The statistics are those of the samples.
    pub fn from_samples(options: &Overlay, layers: &Layers) -> Result<(Self, Both<LayerStats>)> {
        let bytes = layers.bytes()?;
        let sample_bytes = (bytes / BYTES_PER_SAMPLED_BYTE).clamp(SAMPLE_BYTES.0, SAMPLE_BYTES.1);
        let Both { base, overlay } =
            Both::try_from_fn(|side| LayerModel::sample(options, &layers[side as usize], sample_bytes))?;
        let stats = Both { base: base.stats, overlay: overlay.stats };
        let layout = Layout::new(options, layers, [base.fields, overlay.fields].into(), &stats)?;
        let models = Both { base: base.model, overlay: overlay.model };
        let features = |side| u64::from(stats[side].kept) * models[side].copies;
        let vertices = Side::BOTH.map(|side| stats[side].vertices * models[side].copies).iter().sum();
        let tiles = Self {
            finer: if features(Side::Base) > features(Side::Overlay) { Side::Base } else { Side::Overlay },
            models,
            count: options.tile_count().max(bytes / MAX_TILE_BYTES) as usize,
            budget: budget(vertices, options.clipping_tasks(vertices)),
            layout: layout.store()?,
        };
        Ok((tiles, stats))
    }

    /// The relative cost of each tile.
    pub fn costs(&self) -> Result<Vec<f64>> {
        let cells = self.models[self.finer].cells(self.count)?;
        Ok(cells.iter().map(|(_, sampled)| sampled.iter().map(|entry| f64::from(entry.vertices)).sum()).collect())
    }

    /// Generates and stores the features of both layers in one tile.
    pub fn generate(&self, number: usize) -> Result<Planner> {
        let (fine, coarse) = (&self.models[self.finer], &self.models[self.finer.other()]);
        let tile = fine.cells(self.count)?.swap_remove(number);
        let own: Vec<_> = fine.features(&tile).collect();
        let bounds = own.iter().map(SyntheticFeature::bounds).fold(Bounds::EMPTY, Bounds::union);
        let is_near = |other: &SyntheticFeature| other.bounds().intersects(bounds);
        let others: Vec<_> =
            coarse.cells(CELLS)?.iter().flat_map(|cell| coarse.features(cell)).filter(is_near).collect();
        let catalogs =
            Both::try_from_fn(|side| self.models[side].store(if side == self.finer { &own } else { &others }))?;
        Ok(Planner { catalogs, budget: self.budget, layout: self.layout.clone() })
    }
}
