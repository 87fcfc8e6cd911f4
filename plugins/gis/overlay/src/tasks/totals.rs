//! The last phase under `--area-csv`: measures the ground that each group of rows covers.
//!
//! Pieces overlap where the features of a layer do, and under `join`. Ground that several pieces of a group cover is
//! counted for the one with the largest box, so each piece can be measured knowing only its larger neighbours.

use gis_toolkit::plan::{Pairing, Region, budget, units};
use gis_toolkit::store::{Catalog, Selection};
use taskbag_sdk::prelude::*;

use super::step::Step;
use crate::clip::measure_uncovered;
use crate::options::Overlay;
use crate::output::{AreaTable, Layout, StoredPieces};

/// Most pairs of pieces need only a quick test, so a task takes more of them than a clip task would.
const MIN_BUDGET: u64 = 400_000;

/// What the planner of any region needs.
#[derive(Serialize, Deserialize)]
struct Pieces {
    catalog: Catalog,
    budget: u64,
    layout: Blob,
}

pub fn spawn(
    options: &Overlay,
    parts: Vec<StoredPieces>,
    layout: Blob,
    table: AreaTable,
    task: &Task<Step>,
) -> Result<()> {
    let (mut catalog, mut samples, mut count, mut vertices) = (Catalog::default(), Vec::new(), 0_u32, 0);
    for part in parts {
        catalog.push(part.chunk, count, vec![StoredPieces::GROUP_FIELD]);
        count = count.checked_add(part.count).context("--area-csv cannot measure over 4 billion pieces")?;
        vertices += part.vertices;
        samples.extend(part.samples);
    }
    let tasks = options.clipping_tasks(vertices);
    let pieces = Pieces { catalog, budget: budget(vertices, tasks).max(MIN_BUDGET), layout: layout.clone() };
    let (pieces, spawner) = (Blob::new(postcard::to_stdvec(&pieces)?), task.phase("totals"));
    for region in Region::cover(samples, tasks) {
        spawner.spawn(Step::PlanTotals(pieces.clone(), region))?;
    }
    spawner.join(Step::WriteTotals(layout, table))
}

pub fn plan(pieces: &Blob, region: Region, task: &Task<Step>) -> Result<()> {
    let Pieces { catalog, budget, layout } = postcard::from_bytes(&pieces.read()?)?;
    for unit in units([&catalog; 2], region, Pairing::Larger, None, budget)? {
        let step = Step::Total(layout.clone(), unit.subjects, unit.slices);
        task.phase("totals").cost(unit.cost as f64).spawn(step)?;
    }
    Ok(())
}

pub fn measure(layout: &Blob, pieces: &Selection, neighbours: &[Selection], task: &Task<Step>) -> Result<()> {
    task.emit(measure_uncovered(&Layout::load(layout)?, pieces, neighbours)?)
}

pub fn write(options: &Overlay, layout: &Blob, mut table: AreaTable, task: &Task<Step>) -> Result<()> {
    task.results::<AreaTable>().try_for_each(|areas| table.append(areas?))?;
    let csv = table.to_csv(&Layout::load(layout)?)?;
    options.area_csv.iter().try_for_each(|output| output.set(&csv))
}
