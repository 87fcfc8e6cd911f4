//! Makes a row for each group of features that have equal values in some fields, in the order of those values.
//!
//! The layer is stored. Each task takes neighbouring features and merges those of each group, and later tasks merge
//! what those made. A group that is too large for one of them is merged by a tree of tasks.

use std::collections::BTreeMap;

use gis_formats::limits::MAX_FEATURE_VERTICES;
use taskbag_sdk::prelude::*;

use super::group_key;
use super::job::{Job, StoredJob};
use super::phases::{Assembly, Phases, Ready, TaskOutput, assemble_after};
use super::rows::{Rows, Written, write_part};
use super::step::{Step, emit, results};
use super::tool::{Setup, Tool};
use crate::files::Files;
use crate::input::{LayerInfo, Layers, values_by_field};
use crate::plan;
use crate::store::{KeyRange, Record, Run, RunWriter, Selection};

/// The most features in a task, counted in vertices.
const MAX_WEIGHT: u64 = 400_000;
/// A larger partial row is a blob of its own, so that one task can list all those of a group.
const MAX_INLINE_BYTES: usize = 64 << 10;
const RANGE_BYTES: u64 = 2 << 20;
/// How many partial rows a task of the tree merges.
const FAN_IN: usize = 4;

/// A tool that merges features by group.
pub trait GroupTool: Tool {
    /// The indices of the fields whose values make the groups. With none, all features are one group.
    fn keys(&self, layer: &LayerInfo) -> Result<Vec<usize>>;

    /// The row of a group that has only this feature, whose geometry may be empty. A row's values are indexed by the
    /// result's columns.
    fn row(&self, setup: &Setup, feature: Record) -> Result<Record>;

    /// Merges two or more rows of one group, which lie near each other.
    fn merge(&self, setup: &Setup, rows: Vec<Record>) -> Result<Record>;
}

#[derive(Serialize, Deserialize)]
enum GroupStep {
    MergeFeatures(StoredJob, Selection),
    Divide(Box<Assembly>),
    /// The number is the range's place in the output.
    Write(StoredJob, KeyRange, u32),
    /// Merges partial rows. At the root of the tree it has the place in the output to write the result to.
    Tree(StoredJob, Vec<Blob>, Option<[u32; 2]>),
    JoinTree(StoredJob, Option<[u32; 2]>),
}

/// An encoded row that covers some of a group.
#[derive(Serialize, Deserialize)]
enum PartialRow {
    Inline(Bytes),
    Stored(Blob),
}

/// Runs the job's first task.
pub fn start(tool: &dyn GroupTool, task: &Task<Step>) -> Result<()> {
    let phases = phases(tool, task);
    ensure!(phases.files.layers.len() == 1, "a group tool reads one layer");
    phases.start()
}

/// Runs any later task.
pub fn run(tool: &dyn GroupTool, step: Step, task: &Task<Step>) -> Result<()> {
    let phases = phases(tool, task);
    if step.is_shared {
        return phases.run(&step);
    }
    let files = &phases.files;
    let merger =
        |stored: StoredJob| Ok::<_, taskbag_sdk::Error>(Merger { tool, files, task, job: stored.load()?, stored });
    match step.unpack()? {
        GroupStep::MergeFeatures(job, features) => merger(job)?.merge_features(&features),
        GroupStep::Divide(assembly) => {
            let runs = results::<Run>(task).collect::<Result<Vec<_>>>()?;
            for (range, place) in KeyRange::divide(&runs, RANGE_BYTES, Vec::new()).into_iter().zip(0..) {
                task.phase("write").spawn(Step::own(&GroupStep::Write(assembly.job.clone(), range, place))?)?;
            }
            assemble_after(*assembly, task)
        }
        GroupStep::Write(job, range, place) => merger(job)?.write_range(&range, place),
        GroupStep::Tree(job, rows, order) => merger(job)?.tree(&rows, order),
        GroupStep::JoinTree(job, order) => merger(job)?.tree(&results(task).collect::<Result<Vec<_>>>()?, order),
    }
}

fn phases<'a>(tool: &'a dyn GroupTool, task: &'a Task<Step>) -> Phases<'a> {
    let prepare = |_: &Files, layers: &mut Layers| {
        layers.keep_empty(0);
        Ok(())
    };
    Phases { tool, files: tool.files(), task, prepare: Box::new(prepare), begin }
}

fn begin(Ready { job, assembly, .. }: Ready, task: &Task<Step>) -> Result<()> {
    let catalog = &job.catalogs[0];
    for (blocks, weight) in plan::batches(&catalog.blocks()?, &[], MAX_WEIGHT) {
        let step = GroupStep::MergeFeatures(assembly.job.clone(), catalog.select_blocks(blocks));
        task.phase("merge").cost(weight as f64).spawn(Step::own(&step)?)?;
    }
    task.phase("plan").join(Step::own(&GroupStep::Divide(assembly.into()))?)
}

struct Merger<'a> {
    tool: &'a dyn GroupTool,
    files: &'a Files,
    task: &'a Task<Step>,
    job: Job,
    stored: StoredJob,
}

impl Merger<'_> {
    fn merge_features(&self, features: &Selection) -> Result<()> {
        let layer = &self.job.setup.layers[0];
        let (keys, mut groups) = (self.tool.keys(layer)?, BTreeMap::<Vec<u8>, Vec<Record>>::new());
        for feature in features.fetch_unsorted(&Some)? {
            let (row, mut key) = (feature.row, Vec::new());
            group_key::encode(&feature.values, &keys, &layer.fields, &mut key);
            groups.entry(key).or_default().push(Record { row, ..self.tool.row(&self.job.setup, feature)? });
        }
        let mut run = RunWriter::default();
        for (key, rows) in groups {
            let bytes = encode(&self.merge(rows)?);
            let is_small = bytes.len() <= MAX_INLINE_BYTES;
            let partial =
                if is_small { PartialRow::Inline(bytes.into()) } else { PartialRow::Stored(Blob::new(bytes)) };
            run.push(&key, &postcard::to_stdvec(&partial)?);
        }
        emit(self.task, run.finish()?)
    }

    /// Writes the small groups of a range, and starts a tree for each large one. Each tree ends a part.
    fn write_range(&self, range: &KeyRange, place: u32) -> Result<()> {
        let fetched = range.fetch()?;
        let pairs = range.pairs(&fetched);
        let mut groups = pairs.chunk_by(|a, b| a.0 == b.0);
        for position in (0..).step_by(2) {
            let mut large = None;
            let written = write_part(self.files, &self.job.target, &mut |out| {
                for group in groups.by_ref() {
                    let partials = group.iter().map(|(_, partial)| postcard::from_bytes(partial));
                    let partials: Vec<PartialRow> = partials.collect::<Result<_, _>>()?;
                    let Some(rows) = partials.iter().map(PartialRow::inline).collect::<Option<Vec<_>>>() else {
                        large = Some(partials);
                        break;
                    };
                    self.write_row(&self.merge(rows.into_iter().map(decode).collect::<Result<_>>()?)?, out)?;
                }
                Ok(())
            })?;
            emit(self.task, TaskOutput::from(Written { order: [place, position], ..written }))?;
            let Some(partials) = large else { break };
            let rows = partials.into_iter().map(PartialRow::into_blob).collect();
            let step = GroupStep::Tree(self.stored.clone(), rows, Some([place, position + 1]));
            self.task.phase("merge").spawn(Step::own(&step)?)?;
        }
        Ok(())
    }

    fn tree(&self, rows: &[Blob], order: Option<[u32; 2]>) -> Result<()> {
        if rows.len() > FAN_IN {
            let spawner = self.task.phase("merge");
            for some in rows.chunks(rows.len().div_ceil(FAN_IN).max(FAN_IN)) {
                spawner.spawn(Step::own(&GroupStep::Tree(self.stored.clone(), some.to_vec(), None))?)?;
            }
            return spawner.join(Step::own(&GroupStep::JoinTree(self.stored.clone(), order))?);
        }
        let row = self.merge(rows.iter().map(|row| decode(&row.read()?)).collect::<Result<_>>()?)?;
        let Some(order) = order else { return emit(self.task, Blob::new(encode(&row))) };
        let written = write_part(self.files, &self.job.target, &mut |out| self.write_row(&row, out))?;
        emit(self.task, TaskOutput::from(Written { order, ..written }))
    }

    /// A group is known by the row of its first feature, which makes its id in GML.
    fn merge(&self, mut rows: Vec<Record>) -> Result<Record> {
        let first = rows.iter().map(|record| record.row).min().unwrap_or_default();
        let merged = if rows.len() == 1 { rows.swap_remove(0) } else { self.tool.merge(&self.job.setup, rows)? };
        ensure!(
            merged.geometry.view().vertex_count() <= MAX_FEATURE_VERTICES,
            "{}: the group of feature number {} has over {MAX_FEATURE_VERTICES} vertices, the limit for one \
             feature: make smaller groups",
            self.job.setup.layers[0].name,
            first + 1
        );
        Ok(Record { row: first, id: String::new(), ..merged })
    }

    fn write_row(&self, row: &Record, out: &mut Rows) -> Result<()> {
        out.begin(row);
        out.write(row.geometry.view(), &values_by_field(&row.values, self.job.target.fields().len()))
    }
}

impl PartialRow {
    fn inline(&self) -> Option<&[u8]> {
        match self {
            Self::Inline(bytes) => Some(bytes),
            Self::Stored(_) => None,
        }
    }

    fn into_blob(self) -> Blob {
        match self {
            Self::Inline(bytes) => Blob::new(bytes),
            Self::Stored(blob) => blob,
        }
    }
}

fn encode(row: &Record) -> Vec<u8> {
    let mut bytes = Vec::new();
    row.encode(&mut bytes);
    bytes
}

fn decode(mut bytes: &[u8]) -> Result<Record> {
    Record::decode(&mut bytes, &Some)
}
