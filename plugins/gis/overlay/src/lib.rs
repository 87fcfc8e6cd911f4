//! The overlay of two layers as a bag of tasks. Start at `tasks`, which has a file for each phase of a job.
//!
//! | module | job |
//! |---|---|
//! | `tasks` | the steps of a job, and which steps each one starts |
//! | `plan` | lists the passes that an operation needs, and cuts each into units of work |
//! | `clip` | does one unit of work |
//! | `output` | writes the features, the table of areas, the preview, the map and the report |
//! | `predict` | stands in for the layers under `taskbag predict` |
//!
//! `gis_toolkit` reads, stores, partitions and writes the layers. No task holds the shapes of a large layer whole.

mod clip;
mod options;
mod output;
mod plan;
mod predicate;
mod predict;
mod side;
mod task_counts;
mod tasks;

use taskbag_sdk::prelude::*;

pub use crate::options::Overlay;
use crate::tasks::Step;

impl Plugin for Overlay {
    type Step = Step;

    const IMPORTS: &'static [(&'static str, &'static str)] = &[("clipper", "clipper-exact")];

    fn start(&self, task: &Task<Step>) -> Result<()> {
        self.check()?;
        tasks::start(self, task)
    }

    fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
        tasks::run(self, step, task)
    }
}

export!(Overlay);
