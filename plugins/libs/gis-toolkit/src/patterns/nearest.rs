//! Makes a row for each feature of the first layer, with the nearest feature of the second.
//!
//! Both layers are stored. Each task takes neighbouring features of the first, called subjects, and loads batches of the
//! second until no other could hold anything nearer. The subjects are then written in the order of their file.

use gis_formats::Values;
use rustc_hash::{FxHashMap, FxHashSet};
use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

use super::job::{Job, StoredJob};
use super::notes;
use super::phases::{Assembly, Phases, Ready, assemble_after};
use super::rows::Rows;
use super::search::{Cluster, Search};
use super::step::{Step, emit, results};
use super::tool::{Setup, Tool};
use crate::files::Files;
use crate::input::Layers;
use crate::plan;
use crate::store::{KeyRange, Record, Run, RunWriter, Selection};

/// The most subjects in a task, with the other layer's features among them, counted in vertices.
const MAX_WEIGHT: u64 = 1_000_000;
const SUBJECTS_PER_CLUSTER: usize = 32;

/// A tool that finds nearest neighbours.
pub trait NearestTool: Tool {
    /// How far to look, in metres on the ground.
    fn max_metres(&self) -> Option<f64>;

    /// Offers the nearest of `others` to the entry of `best` for each of `subjects`. No geometry is empty.
    fn search(&self, setup: &Setup, subjects: &[&Record], others: &[Record], best: &mut [Nearest]) -> Result<()>;

    /// Writes the row of a feature, given the metres to its nearest neighbour and that neighbour's values.
    fn write(&self, setup: &Setup, base: &mut Record, nearest: Option<(f64, &Values)>, rows: &mut Rows) -> Result<()>;
}

/// The nearest feature that has been found for a subject.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nearest {
    /// Its distance, or else how far to look.
    pub metres: f64,
    /// Its row.
    pub row: Option<u32>,
}

impl Nearest {
    /// Takes a feature if it is nearer. Of several that are equally near, the first in their file wins.
    #[inline]
    pub fn offer(&mut self, metres: f64, row: u32) {
        if metres < self.metres || (metres == self.metres && self.row.is_none_or(|own| row < own)) {
            *self = Self { metres, row: Some(row) };
        }
    }
}

#[derive(Serialize, Deserialize)]
enum NearestStep {
    Search(StoredJob, Selection),
    Divide(Box<Assembly>),
    Write(StoredJob, KeyRange),
}

/// Runs the job's first task.
pub fn start(tool: &dyn NearestTool, task: &Task<Step>) -> Result<()> {
    let phases = phases(tool, task);
    ensure!(phases.files.layers.len() == 2, "a nearest tool reads two layers");
    phases.start()
}

/// Runs any later task.
pub fn run(tool: &dyn NearestTool, step: Step, task: &Task<Step>) -> Result<()> {
    let phases = phases(tool, task);
    if step.is_shared {
        return phases.run(&step);
    }
    let files = &phases.files;
    match step.unpack()? {
        NearestStep::Search(job, subjects) => emit(task, search(tool, &job.load()?, &subjects)?),
        NearestStep::Divide(assembly) => {
            let runs = results::<Run>(task).collect::<Result<Vec<_>>>()?;
            for range in notes::divide(&assembly.job.load()?, &runs) {
                task.phase("write").spawn(Step::own(&NearestStep::Write(assembly.job.clone(), range))?)?;
            }
            assemble_after(*assembly, task)
        }
        NearestStep::Write(job, range) => {
            let (job, mut values) = (job.load()?, Values::default());
            emit(
                task,
                notes::write(files, &job, &range, &mut |base, notes, rows| {
                    let metres = notes.first().and_then(|note| read_note(note, &mut values));
                    tool.write(&job.setup, base, metres.map(|metres| (metres, &values)), rows)
                })?,
            )
        }
    }
}

fn phases<'a>(tool: &'a dyn NearestTool, task: &'a Task<Step>) -> Phases<'a> {
    let prepare = |_: &Files, layers: &mut Layers| {
        layers.keep_empty(0);
        Ok(())
    };
    Phases { tool, files: Files { expects_overlap: false, ..tool.files() }, task, prepare: Box::new(prepare), begin }
}

fn begin(Ready { job, assembly, .. }: Ready, task: &Task<Step>) -> Result<()> {
    let (mut own, others) = (job.catalogs[0].blocks()?, job.catalogs[1].blocks()?);
    own.retain(|stored| stored.block.vertices > 0 && !others.is_empty());
    for (blocks, weight) in plan::batches(&own, &others, MAX_WEIGHT) {
        let step = NearestStep::Search(assembly.job.clone(), job.catalogs[0].select_blocks(blocks));
        task.phase("search").cost(weight as f64).spawn(Step::own(&step)?)?;
    }
    task.phase("plan").join(Step::own(&NearestStep::Divide(assembly.into()))?)
}

fn search(tool: &dyn NearestTool, job: &Job, subjects: &Selection) -> Result<Run> {
    let mut subjects = subjects.fetch_unsorted(&|_| None)?;
    subjects.retain(|subject| !subject.geometry.is_empty());
    let mut best = vec![Nearest { metres: tool.max_metres().unwrap_or(f64::INFINITY), row: None }; subjects.len()];
    // The values of each neighbour that is the best of some subject, by its row.
    let mut values = FxHashMap::default();
    let mut clusters = clusters(&subjects);
    let mut search = Search::new(job.setup.crs()?, job.extent.bounds(), job.catalogs[1].blocks()?);
    loop {
        for cluster in &mut clusters {
            cluster.metres = best[cluster.subjects.clone()].iter().map(|found| found.metres).fold(0.0, f64::max);
        }
        let (blocks, concerned) = search.next_batch(&clusters)?;
        if blocks.is_empty() {
            break;
        }
        let others = job.catalogs[1].select_blocks(blocks).fetch()?;
        let indices: Vec<_> = concerned.iter().flat_map(|cluster| cluster.subjects.clone()).collect();
        let (searching, mut found): (Vec<_>, Vec<_>) = indices.iter().map(|&at| (&subjects[at], best[at])).unzip();
        tool.search(&job.setup, &searching, &others, &mut found)?;
        for (index, found) in indices.into_iter().zip(found) {
            best[index] = found;
        }
        let winners = FxHashSet::from_iter(best.iter().filter_map(|found| found.row));
        values.retain(|row, _| winners.contains(row));
        values.extend(
            others.into_iter().filter(|other| winners.contains(&other.row)).map(|each| (each.row, each.values)),
        );
    }
    let (mut run, mut note) = (RunWriter::default(), Vec::new());
    // A run sorts its notes too, but by comparing bytes, which is slow unless they are in order already.
    let mut order = Vec::from_iter(subjects.iter().enumerate().map(|(at, each)| u64::from(each.row) << 32 | at as u64));
    order.sort_unstable();
    for (row, Nearest { metres, row: neighbour }) in order.into_iter().map(|key| (key >> 32, best[key as u32 as usize]))
    {
        let Some(neighbour) = neighbour else { continue };
        note.clear();
        note.extend(metres.to_le_bytes());
        note.extend(values.get(&neighbour).context("the nearest feature is not one that was offered")?.as_bytes());
        notes::add(&mut run, row as u32, &note);
    }
    run.finish()
}

/// Subjects that are stored one after another are neighbours.
fn clusters(subjects: &[Record]) -> Vec<Cluster> {
    let cluster = |start: usize| {
        let own = start..subjects.len().min(start + SUBJECTS_PER_CLUSTER);
        let boxes = subjects[own.clone()].iter().map(|subject| subject.geometry.bounds());
        Cluster { bounds: boxes.fold(Bounds::EMPTY, Bounds::union), subjects: own, metres: f64::INFINITY }
    };
    (0..subjects.len()).step_by(SUBJECTS_PER_CLUSTER).map(cluster).collect()
}

/// Returns the metres, and puts the neighbour's values in `values`.
fn read_note(note: &[u8], values: &mut Values) -> Option<f64> {
    let (metres, packed) = note.split_first_chunk()?;
    values.clear();
    values.extend_from_bytes(packed, &Some);
    Some(f64::from_le_bytes(*metres))
}
