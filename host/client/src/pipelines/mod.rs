//! Pipelines: named steps, each a job that may use what the others give.

mod definition;
mod order;
mod status;

pub use definition::NewPipeline;
pub(crate) use definition::{STEP_SCHEME, start_paths_at, step_output};
pub(crate) use order::Step;
pub use status::{PipelineRun, PipelineStatus, StepState, StepStatus};
