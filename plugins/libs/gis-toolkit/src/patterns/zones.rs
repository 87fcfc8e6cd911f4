//! Makes a row for each feature of the first layer, called a zone, from the features of the second that meet it.
//!
//! Many tasks each tally some of the features. If the zones are few, the features stream past them. Otherwise both layers
//! are stored, and each task gets neighbouring features with the zones around them. The zones are then written in the
//! order of their file, each with its tallies.

use geometry::BoxTree;
use taskbag_sdk::prelude::*;

use super::job::{Job, StoredJob};
use super::notes;
use super::phases::{Assembly, Phases, Ready, TASKS, assemble_after};
use super::rows::Rows;
use super::search::meets;
use super::step::{Step, emit, results};
use super::tool::{Setup, Tool};
use crate::files::Files;
use crate::input::{Layer, Layers, Segment, StreamedSpan};
use crate::plan::{self, Pairing, Region};
use crate::store::{Catalog, KeyRange, Record, Run, RunWriter, Selection};

/// A tally is quicker than clipping, so a task takes more features than a clip task would.
const MIN_BUDGET: u64 = 100_000;

/// Writes the row of a zone, whose geometry may be empty, given its tallies. Their order depends only on the data.
pub type Finisher<'a> = Box<dyn FnMut(&mut Record, &[Vec<u8>], &mut Rows) -> Result<()> + 'a>;

/// A tool that sums up features by zone.
pub trait ZoneTool: Tool {
    /// Is called once in each task that tallies, with the zones that the task may need.
    fn tally<'a>(&'a self, setup: &'a Setup, zones: &'a [Record]) -> Result<Box<dyn Tally + 'a>>;

    /// Whether what a zone gets of a feature can depend on the zones beside it.
    fn needs_neighbours(&self, _setup: &Setup) -> bool {
        false
    }

    /// Is called once in each task that writes.
    fn finisher<'a>(&'a self, setup: &'a Setup) -> Result<Finisher<'a>>;
}

/// What one task adds up.
pub trait Tally {
    /// Adds a feature, with the indices of the zones whose boxes meet its own, in the order of their file.
    ///
    /// A feature with too many zones for one task comes in several, each with some of them. Under
    /// [`ZoneTool::needs_neighbours`] those come with all the zones whose boxes meet theirs, whose tallies are dropped.
    fn add(&mut self, feature: &Record, near: &[usize]) -> Result<()>;

    /// The index of each zone that has something to report, and its tally in any encoding.
    fn finish(self: Box<Self>) -> Result<Vec<(usize, Vec<u8>)>>;
}

#[derive(Serialize, Deserialize)]
enum ZoneStep {
    Stream(StoredJob, Box<Layer>, Segment),
    /// The number is the budget of a unit.
    Plan(StoredJob, Region, u64),
    Tally {
        job: StoredJob,
        features: Selection,
        zones: Selection,
        /// Whether other tasks have the rest of the zones of this feature.
        is_slice: bool,
    },
    Divide(Box<Assembly>),
    Write(StoredJob, KeyRange),
}

type Tallied = (Run, Option<StreamedSpan>);

/// Runs the job's first task.
pub fn start(tool: &dyn ZoneTool, task: &Task<Step>) -> Result<()> {
    let phases = phases(tool, task);
    ensure!(phases.files.layers.len() == 2, "a zone tool reads two layers");
    phases.start()
}

/// Runs any later task.
pub fn run(tool: &dyn ZoneTool, step: Step, task: &Task<Step>) -> Result<()> {
    let phases = phases(tool, task);
    if step.is_shared {
        return phases.run(&step);
    }
    let files = &phases.files;
    match step.unpack()? {
        ZoneStep::Stream(job, layer, segment) => {
            let job = job.load()?;
            let stream = |add: &mut Add| Ok(Some(layer.stream(files, &segment, &mut |feature| add(feature))?));
            emit(task, tally(tool, &job, &job.catalogs[0].all(), false, &stream)?)
        }
        ZoneStep::Plan(job, region, budget) => plan_region(&job, region, budget, task),
        ZoneStep::Tally { job, features, zones, is_slice } => {
            let job = job.load()?;
            let fetch = |add: &mut Add| features.fetch_unsorted(&Some)?.iter().try_for_each(add).map(|()| None);
            emit(task, tally(tool, &job, &zones, is_slice && tool.needs_neighbours(&job.setup), &fetch)?)
        }
        ZoneStep::Divide(assembly) => divide(&phases, *assembly, task),
        ZoneStep::Write(job, range) => write(tool, files, &job.load()?, &range, task),
    }
}

fn phases<'a>(tool: &'a dyn ZoneTool, task: &'a Task<Step>) -> Phases<'a> {
    let prepare = |_: &Files, layers: &mut Layers| {
        layers.keep_empty(0);
        layers.try_streaming(1)
    };
    Phases { tool, files: tool.files(), task, prepare: Box::new(prepare), begin }
}

fn begin(Ready { samples, assembly, .. }: Ready, task: &Task<Step>) -> Result<()> {
    let Assembly { job, layers, stats, .. } = &assembly;
    for segment in layers.segments() {
        let step = ZoneStep::Stream(job.clone(), layers[1].clone().into(), segment.clone());
        task.phase("tally").cost(segment.span.bytes() as f64).spawn(Step::own(&step)?)?;
    }
    if layers.streamed().is_none() {
        let budget = plan::budget(stats[0].vertices + stats[1].vertices, TASKS).max(MIN_BUDGET);
        for region in Region::cover(samples, TASKS) {
            task.phase("plan").spawn(Step::own(&ZoneStep::Plan(job.clone(), region, budget))?)?;
        }
    }
    task.phase("plan").join(Step::own(&ZoneStep::Divide(assembly.into()))?)
}

fn plan_region(job: &StoredJob, region: Region, budget: u64, task: &Task<Step>) -> Result<()> {
    let catalogs = job.load()?.catalogs;
    let units = plan::units([&catalogs[1], &catalogs[0]], region, Pairing::Nearby, None, budget)?;
    for unit in units.into_iter().filter(|unit| unit.has_candidates) {
        let spawner = task.phase("tally").cost(unit.cost as f64 / unit.slices.len() as f64);
        let is_slice = unit.slices.len() > 1;
        for zones in unit.slices {
            let step = ZoneStep::Tally { job: job.clone(), features: unit.subjects.clone(), zones, is_slice };
            spawner.spawn(Step::own(&step)?)?;
        }
    }
    Ok(())
}

type Add<'a> = dyn FnMut(&Record) -> Result<()> + 'a;

/// `features` calls its argument with each feature.
fn tally(
    tool: &dyn ZoneTool,
    job: &Job,
    zones: &Selection,
    adds_neighbours: bool,
    features: &dyn Fn(&mut Add) -> Result<Option<StreamedSpan>>,
) -> Result<Tallied> {
    let mut zones = zones.fetch()?;
    let own_rows = Vec::from_iter(zones.iter().map(|zone| zone.row));
    if adds_neighbours {
        zones = meeting(&job.catalogs[0], &box_tree(&zones))?;
    }
    let tree = box_tree(&zones);
    let (mut tally, mut near) = (tool.tally(&job.setup, &zones)?, Vec::new());
    let streamed = features(&mut |feature| {
        near.clear();
        tree.for_each(feature.geometry.bounds(), |zone| near.push(zone));
        near.sort_unstable();
        if near.is_empty() { Ok(()) } else { tally.add(feature, &near) }
    })?;
    let mut run = RunWriter::default();
    for (zone, tally) in tally.finish()? {
        if own_rows.binary_search(&zones[zone].row).is_ok() {
            notes::add(&mut run, zones[zone].row, &tally);
        }
    }
    Ok((run.finish()?, streamed))
}

fn box_tree(zones: &[Record]) -> BoxTree {
    BoxTree::new(zones.iter().map(|zone| zone.geometry.bounds()).collect())
}

/// The zones whose boxes meet any of `boxes`, in the order of their file.
fn meeting(catalog: &Catalog, boxes: &BoxTree) -> Result<Vec<Record>> {
    let blocks = catalog.blocks()?.into_iter().filter(|stored| meets(boxes, stored.block.bounds()));
    let mut zones = catalog.select_blocks(blocks.collect()).fetch()?;
    zones.retain(|zone| meets(boxes, zone.geometry.bounds()));
    Ok(zones)
}

fn divide(phases: &Phases, mut assembly: Assembly, task: &Task<Step>) -> Result<()> {
    let (runs, streamed): (Vec<_>, Vec<_>) = results::<Tallied>(task).collect::<Result<_>>()?;
    let (mut job, Assembly { layers, stats, .. }) = (assembly.job.load()?, &mut assembly);
    if layers.streamed().is_some() {
        if !layers.review_streamed(&phases.files, streamed.into_iter().flatten().collect(), stats)? {
            return phases.read(assembly.layers);
        }
        job.setup.layers[1].types = stats[1].types;
        job.target = phases.target(layers, &job.setup.layers, stats)?;
        assembly.job = job.store()?;
    }
    for range in notes::divide(&job, &runs) {
        let spawner = task.phase("write").cost(range.bytes() as f64);
        spawner.spawn(Step::own(&ZoneStep::Write(assembly.job.clone(), range))?)?;
    }
    assemble_after(assembly, task)
}

fn write(tool: &dyn ZoneTool, files: &Files, job: &Job, range: &KeyRange, task: &Task<Step>) -> Result<()> {
    let mut finisher = tool.finisher(&job.setup)?;
    emit(
        task,
        notes::write(files, job, range, &mut |zone, tallies, rows| {
            finisher(zone, &Vec::from_iter(tallies.iter().map(|tally| tally.to_vec())), rows)
        })?,
    )
}
