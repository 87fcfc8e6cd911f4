//! Jobs: submitting, changing and ending them, and reading their results.

mod batch;
mod control;
mod dead_letters;
mod finish;
mod handle;
mod inputs;
mod keys;
mod list;
mod record;
mod results;
mod retry;
mod spec;
mod submit;
mod usage;

pub(crate) use batch::{Batch, Deduction};
pub use dead_letters::DeadLetter;
pub use handle::JobHandle;
pub use inputs::{DATA_SCHEME, JOB_SCHEME};
pub use list::JobIndex;
pub use record::{Job, State, Unsent};
pub(crate) use results::READ_AHEAD;
pub use results::Results;
pub use retry::RetryOptions;
pub use spec::{ChainedInput, Code, Component, FileKey, Grants, Input, Limits, Output, OutputFile, Spec, Target};
