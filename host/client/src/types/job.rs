//! A job's basic facts, and the lines of its log.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use taskbag_protocol::{FileKey, Job, JobId, Limits, State, TaskId};

/// A job's state and settings, without its progress.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JobInfo {
    pub id: JobId,
    pub name: Option<String>,
    pub state: State,
    pub is_open_bag: bool,
    pub is_paused: bool,
    pub limits: Limits,
    /// Whether a user can add no more items. It is false only for an open bag.
    pub is_closed: bool,
    /// Whether every task added so far has an outcome.
    pub is_idle: bool,
    /// The group that a worker must be in to take the job's tasks.
    pub group: Option<String>,
    /// The names of the secrets that a worker must have to take them.
    pub secrets: Vec<String>,
    /// The label of the component that new tasks use for each import.
    pub with: BTreeMap<String, String>,
    /// The number of components whose work has been redone.
    pub discarded_count: usize,
    /// The output files and folders that the job's options name.
    pub outputs: Vec<FileKey>,
    /// The options among those that name folders.
    pub output_folders: Vec<String>,
    /// Whether it runs a WASI command on each file of a folder.
    pub runs_command: bool,
    /// The jobs that it depends on.
    pub sources: Vec<JobId>,
}

impl From<&Job> for JobInfo {
    fn from(job: &Job) -> Self {
        Self {
            id: job.id,
            name: job.spec.name.clone(),
            state: job.state,
            is_open_bag: job.spec.is_open_bag,
            is_paused: job.paused,
            limits: job.spec.limits,
            is_closed: job.closed || job.check_open_to_users().is_err(),
            is_idle: job.is_idle(),
            group: job.spec.group.clone(),
            secrets: job.spec.grants.secrets.clone(),
            with: job.code.with.iter().map(|(import, part)| (import.clone(), part.label.clone())).collect(),
            discarded_count: job.discarded.len(),
            outputs: job.spec.outputs.iter().map(|output| output.key.clone()).collect(),
            output_folders: job.spec.output_folders().map(|folder| folder.key.option.clone()).collect(),
            runs_command: job.spec.runs_command,
            sources: job.spec.sources().into_iter().collect(),
        }
    }
}

/// A line that a task logged.
#[derive(Debug, Serialize, Deserialize)]
pub struct LogLine {
    /// When the task's run ended, in RFC 3339 format.
    pub at: String,
    pub task: TaskId,
    pub text: String,
}
