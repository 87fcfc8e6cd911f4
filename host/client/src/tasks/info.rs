//! One task of a job, and the query that selects tasks.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use taskbag_protocol::TaskId;
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum TaskState {
    /// Queued, or a join whose children have not finished.
    Waiting,
    /// A worker's latest report lists it.
    Running,
    Done,
    /// It has no attempts left.
    Failed,
}

impl std::fmt::Display for TaskState {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Waiting => "waiting",
            Self::Running => "running",
            Self::Done => "done",
            Self::Failed => "failed",
        })
    }
}

/// Selects some of a job's tasks. The default selects all.
#[derive(Debug, Clone, Default)]
pub struct TaskQuery {
    pub state: Option<TaskState>,
    /// Only the tasks of the open bag's item that has this id.
    pub item: Option<String>,
    /// How many of the selected tasks to leave out at the start.
    pub offset: usize,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Task)]
pub struct TaskInfo {
    #[schema(value_type = String)]
    pub task: TaskId,
    /// In an open bag, the id of the item that the task descends from.
    #[schema(value_type = Value)]
    pub item: Option<Box<RawValue>>,
    #[schema(value_type = String)]
    pub phase: Arc<str>,
    pub state: TaskState,
    /// The item or the step. Null for a job's first task, and if it is over 64 KiB.
    #[schema(value_type = Value)]
    pub input: Option<Box<RawValue>>,
    pub input_bytes: u64,
    /// The elapsed time of the runs that have ended.
    #[schema(required)]
    pub seconds: Option<f32>,
    /// The plugin that last ran it.
    #[schema(required)]
    pub plugin: Option<String>,
    /// The component that filled each of that plugin's imports.
    pub with: BTreeMap<String, String>,
    #[schema(required)]
    pub error: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TaskPage {
    pub tasks: Vec<TaskInfo>,
    /// The offset of the next page, if there is one.
    #[schema(required)]
    pub next_offset: Option<usize>,
}
