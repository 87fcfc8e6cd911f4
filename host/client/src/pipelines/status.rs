//! How far a pipeline and its steps are.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use taskbag_protocol::{JobId, OwnedName, State, UserName};
use utoipa::ToSchema;

use crate::files::local_paths::LocalPaths;
use crate::types::status::TaskCounts;

/// A pipeline that has just been submitted.
#[derive(Debug)]
pub struct PipelineRun {
    pub status: PipelineStatus,
    /// Where each step's files are on this machine, by the step's name.
    pub local_paths: BTreeMap<String, LocalPaths>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Pipeline)]
pub struct PipelineStatus {
    pub name: String,
    pub owner: UserName,
    #[schema(format = DateTime)]
    pub created: String,
    /// `running` while any step may still run. After that, `done` if all of them are, and otherwise `failed`.
    pub state: State,
    /// Each comes after those that it needs.
    pub steps: Vec<StepStatus>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Step)]
pub struct StepStatus {
    pub name: String,
    pub plugin: String,
    /// The names of the steps that it depends on.
    pub needs: Vec<String>,
    /// Null in a dry run, for a step that would run.
    #[schema(value_type = Option<String>, required)]
    pub job: Option<JobId>,
    pub state: StepState,
    /// False if it keeps the job of an earlier run.
    pub runs: bool,
    /// Why it runs, or does not.
    pub reason: String,
    pub tasks: TaskCounts,
    /// How many of the tasks that are done did not have to run.
    pub reused: u64,
    #[schema(required)]
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum StepState {
    Waiting,
    Running,
    Done,
    /// Its job failed, or one of that job's items did.
    Failed,
    Cancelled,
    Removed,
}

impl StepState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Waiting | Self::Running)
    }
}

impl Display for StepState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}

impl PipelineStatus {
    pub(crate) fn new(name: String, created: String, steps: Vec<StepStatus>) -> Self {
        let state = if steps.iter().all(|step| step.state == StepState::Done) {
            State::Done
        } else if steps.iter().all(|step| step.state.has_ended()) {
            State::Failed
        } else {
            State::Running
        };
        Self { owner: OwnedName::owner_of(&name), name, created, state, steps }
    }
}
