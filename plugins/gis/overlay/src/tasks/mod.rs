//! The phases of a job, in order: [`read`], [`plan`], [`clip`], [`assemble`] and, for `--area-csv`, [`totals`].

mod assemble;
mod clip;
mod plan;
mod predict;
mod ranks;
mod read;
mod step;
mod totals;

use taskbag_sdk::prelude::*;

pub use self::read::start;
pub use self::step::Step;
use crate::options::{Overlay, Strategy};
use crate::output::Layout;

pub fn run(options: &Overlay, step: Step, task: &Task<Step>) -> Result<()> {
    let files = &options.files();
    match step {
        Step::OpenTiles(opening) => task.emit(opening.run(files)),
        Step::Open => read::open(options, &mut task.results(), task),
        Step::Survey(layer, span) => task.emit(layer.survey(&span)?),
        Step::Settle(mut layers) => {
            layers.settle(files, &mut task.results())?;
            read::spawn(options, *layers, task)
        }
        Step::Read(layer, span) => task.emit(layer.store(files, &span)?),
        Step::Plan(layers) => plan::run(options, *layers, &mut task.results(), task),
        Step::ReadAndPlan(layers) => {
            let mut stored = layers.reads()?.into_iter().map(|(layer, span)| layer.store(files, &span));
            plan::run(options, (*layers).clone(), &mut stored, task)
        }
        Step::Merge(side, part) => task.emit((side, part.merged()?)),
        Step::PlanMerged(plan) => plan::after_merges(options, *plan, task),
        Step::PlanRegion(planner, pass, region) => plan::region(options, &planner, pass, region, task),
        Step::Predict(layers) => predict::start(options, &layers, task),
        Step::PredictTile(tiles, number) => predict::tile(options, &tiles, number, task),
        Step::Clip(layout, units) => clip::units(options, &layout, &units, task),
        Step::Stream(layout, base, segment, overlay) => clip::stream(options, &layout, &base, &segment, &overlay, task),
        Step::SpawnSlices(layout, unit) => clip::spawn_slices(&layout, unit, task),
        Step::ClipSlice(layout, unit) => clip::slice(options, &layout, &unit, task),
        Step::JoinSlices(layout, unit) => clip::join_slices(options, &layout, &unit, task),
        Step::Rank(layout, work) => ranks::run(options, &layout, work, task),
        Step::Assemble(assembly) if options.strategy == Strategy::Mpi && assembly.streamed_layers.is_none() => {
            assemble::run(options, *assembly, &mut ranks::parts(task)?, task)
        }
        Step::Assemble(assembly) => assemble::run(options, *assembly, &mut task.results(), task),
        Step::SpawnPlacements(layout, placing) => assemble::spawn_placements(layout, placing, task),
        Step::Place(layout, placement) => task.emit(Layout::load(&layout)?.target.place(files, &placement)?),
        Step::JoinPlaced(layout, placing) => {
            Layout::load(&layout)?.target.join_placed(files, placing, &mut task.results())
        }
        Step::PlanTotals(job, region) => totals::plan(&job, region, task),
        Step::Total(layout, pieces, neighbours) => totals::measure(&layout, &pieces, &neighbours, task),
        Step::WriteTotals(layout, table) => totals::write(options, &layout, table, task),
    }
}
