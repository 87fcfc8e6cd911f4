//! Pack stats: a small summary of each commit. A job's status is summed from them, and they are kept after its
//! intermediate data is deleted.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Code, TaskId, Timestamp, WorkerId};

const MAX_FAILURES_LISTED: usize = 20;
const MAX_DISTINCT_WARNINGS: usize = 200;

/// The summary of one commit.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PackStats {
    pub worker: WorkerId,
    /// The job's generation, as the worker knew it.
    pub generation: u32,
    /// The code that produced every outcome in the commit.
    pub code: Code,
    pub started: Timestamp,
    pub ended: Timestamp,
    pub phases: BTreeMap<Arc<str>, PhaseStats>,
    /// The number of results that go to the user, and not to a join.
    pub final_results: u64,
    /// Each distinct warning, with its count.
    pub warnings: Vec<(String, u64)>,
    pub failed: u64,
    /// The first few of the failed tasks.
    pub failures: Vec<FailedTask>,
    /// The [round](crate::Job::round) that the pack belongs to.
    #[serde(default)]
    pub round: u32,
    /// Whether one of its tasks [used the outside](crate::TaskRun::note_use_of_outside).
    #[serde(default)]
    pub used_outside: bool,
}

/// Task counts, costs and times for one phase.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct PhaseStats {
    pub created: u64,
    pub created_cost: f64,
    pub done: u64,
    pub done_cost: f64,
    /// Time spent computing, in failed runs too.
    pub busy: Duration,
    /// Time that those runs spent not computing.
    pub waiting: Duration,
    /// The longest run, waiting included.
    pub longest: Duration,
    /// How many of the tasks that are done took an earlier job's outcome.
    #[serde(default)]
    pub reused: u64,
}

impl PhaseStats {
    /// A reused task's cost counts neither as done nor as left to do, so that estimates rest on the tasks that ran.
    pub(crate) fn count_done(&mut self, cost: f32, is_reused: bool) {
        self.done += 1;
        if is_reused {
            self.reused += 1;
            self.created_cost -= f64::from(cost);
        } else {
            self.done_cost += f64::from(cost);
        }
    }
}

impl std::ops::AddAssign for PhaseStats {
    fn add_assign(&mut self, other: Self) {
        self.created += other.created;
        self.created_cost += other.created_cost;
        self.done += other.done;
        self.done_cost += other.done_cost;
        self.reused += other.reused;
        self.busy += other.busy;
        self.waiting += other.waiting;
        self.longest = self.longest.max(other.longest);
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = Failure)]
pub struct FailedTask {
    #[schema(value_type = String)]
    pub task: TaskId,
    #[schema(value_type = String)]
    pub phase: Arc<str>,
    pub attempts: u32,
    pub error: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LogLine {
    /// When the run ended.
    pub at: Timestamp,
    pub task: TaskId,
    pub text: String,
}

impl PackStats {
    pub(crate) fn phase(&mut self, name: &Arc<str>) -> &mut PhaseStats {
        self.phases.entry(name.clone()).or_default()
    }

    /// Counts a warning, and returns its index in `warnings`.
    pub(crate) fn warn(&mut self, mut message: String) -> usize {
        if self.warnings.len() >= MAX_DISTINCT_WARNINGS && !self.warnings.iter().any(|(known, _)| *known == message) {
            message = "further warnings are left out".into();
        }
        let index = self.warnings.iter().position(|(known, _)| *known == message).unwrap_or_else(|| {
            self.warnings.push((message, 0));
            self.warnings.len() - 1
        });
        self.warnings[index].1 += 1;
        index
    }

    /// Counts a failure. Returns whether there was room to list it too.
    pub(crate) fn fail(&mut self, failure: FailedTask) -> bool {
        self.failed += 1;
        let has_room = self.failures.len() < MAX_FAILURES_LISTED;
        if has_room {
            self.failures.push(failure);
        }
        has_room
    }
}
