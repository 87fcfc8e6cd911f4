//! Reruns a job's tasks on this machine without changing the store. See `docs/guides/debugging.md`.
//!
//! A [`Replayer`] reruns one task, and can save it to a file that replays without a store. [`compare`] reruns a sample
//! of tasks with two versions of the code. Both use a [`Rerunner`] on a [`scratch_pool`], which keeps writes in memory.

mod compare;
mod first_task;
mod grants;
mod recording;
mod replay_file;
mod replayer;
mod rerun;
mod scratch;

pub use compare::{
    CompareOptions, Comparison, Counts, Difference, Finding, MAX_RERUNS_AT_ONCE, PhaseCounts, Verdict, compare,
    outputs_agree,
};
pub use first_task::{FirstTaskOutcome, run_first_task};
pub use grants::RerunGrants;
pub use replayer::{ReplayReport, Replayer};
pub use rerun::{Rerun, Rerunner};
pub use scratch::{prepare_in_scratch, scratch_pool};
