//! Makes rows of each feature of one layer, in the order of the input.
//!
//! Each task reads a span of the input and writes its part of the output, and nothing is stored in between. A file that
//! does not state its fields and its count of features is surveyed first.

use taskbag_sdk::prelude::*;

use super::job::StoredJob;
use super::phases::{Phases, Ready, TaskOutput, assemble_after};
use super::rows::{Rows, write_part};
use super::step::{Step, emit};
use super::tool::{Setup, Tool};
use crate::files::Files;
use crate::input::{Layer, Layers, Segment};
use crate::store::Record;

/// Writes the rows of one feature, whose geometry may be empty.
pub type Mapper<'a> = Box<dyn FnMut(&mut Record, &mut Rows) -> Result<()> + 'a>;

/// A tool that looks at one feature at a time.
pub trait MapTool: Tool {
    /// Is called once in each task.
    fn mapper<'a>(&'a self, setup: &'a Setup) -> Result<Mapper<'a>>;

    /// Whether the tool can take invalid geometry. It is still repaired if the output is in another system.
    fn accepts_invalid(&self) -> bool {
        false
    }
}

#[derive(Serialize, Deserialize)]
struct MapStep(StoredJob, Layer, Segment);

/// Runs the job's first task.
pub fn start(tool: &dyn MapTool, task: &Task<Step>) -> Result<()> {
    let phases = phases(tool, task);
    ensure!(phases.files.layers.len() == 1, "a map tool reads one layer");
    phases.start()
}

/// Runs any later task.
pub fn run(tool: &dyn MapTool, step: Step, task: &Task<Step>) -> Result<()> {
    let phases = phases(tool, task);
    if step.is_shared {
        return phases.run(&step);
    }
    let files = &phases.files;
    let MapStep(job, layer, segment) = step.unpack()?;
    let job = job.load()?;
    let (mut mapper, mut streamed) = (tool.mapper(&job.setup)?, None);
    let written = write_part(files, &job.target, &mut |rows| {
        streamed = Some(layer.stream(files, &segment, &mut |record| {
            rows.begin(record);
            mapper(record, rows)
        })?);
        Ok(())
    })?;
    emit(task, TaskOutput { written, streamed })
}

fn phases<'a>(tool: &'a dyn MapTool, task: &'a Task<Step>) -> Phases<'a> {
    let prepare = |files: &Files, layers: &mut Layers| {
        layers.keep_empty(0);
        let is_moved = files.required_out_crs().zip(layers.crs()).is_some_and(|(to, from)| !from.same_as(&to));
        if tool.accepts_invalid() && !is_moved {
            layers.keep_invalid(0);
        }
        layers.try_streaming(0)
    };
    Phases { tool, files: tool.files(), task, prepare: Box::new(prepare), begin }
}

fn begin(Ready { assembly, .. }: Ready, task: &Task<Step>) -> Result<()> {
    for segment in assembly.layers.segments() {
        let step = MapStep(assembly.job.clone(), assembly.layers[0].clone(), segment.clone());
        task.phase("write").cost(segment.span.bytes() as f64).spawn(Step::own(&step)?)?;
    }
    assemble_after(assembly, task)
}
