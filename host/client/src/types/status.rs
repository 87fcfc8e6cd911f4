//! A job's status: its progress, result and failures.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use taskbag_protocol::{Digest, FailedTask, Job, JobId, Notice, NoticeState, State, Target, UserName};
use taskbag_storage::Usage;
use utoipa::ToSchema;

use super::job::JobInfo;
use super::retry_outlook::RetryOutlook;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Status {
    #[schema(value_type = String)]
    pub job: JobId,
    #[schema(required)]
    pub name: Option<String>,
    pub owner: UserName,
    pub state: State,
    /// Whether `pause` holds its tasks back. Its state is then `running`.
    pub paused: bool,
    /// The ids of the unfinished jobs that it needs, and then the time before which it may not start, if that is still
    /// ahead. Its state is `running` while it waits.
    pub waiting_for: Vec<String>,
    /// The plugin that new tasks run.
    pub plugin: String,
    #[schema(format = DateTime)]
    pub created: String,
    pub seconds: f64,
    /// An estimate for the tasks created so far, on the live workers. Null until some tasks have been timed.
    #[schema(required)]
    pub seconds_left: Option<f64>,
    pub tasks: TaskCounts,
    /// How many of the tasks that are done did not have to run, because an earlier job had their outcomes.
    pub reused: u64,
    pub code: Vec<CodeUse>,
    /// The components whose work has been redone, and no longer counts.
    pub discarded: Vec<String>,
    pub result: Value,
    pub warnings: Vec<String>,
    #[schema(required)]
    pub error: Option<String>,
    /// The first few failed tasks.
    pub failures: Vec<FailedTask>,
    /// `None` unless tasks have failed.
    #[serde(skip_serializing)]
    #[schema(ignore, value_type = String)]
    pub retry_outlook: Option<RetryOutlook>,
    pub phases: Vec<PhaseStatus>,
    /// Only for an open bag.
    #[schema(required)]
    pub bag: Option<BagStatus>,
    pub outputs: Vec<FileStatus>,
    /// The names of the job's output folders, once it is done.
    pub folders: Vec<String>,
    /// How many live workers would take the job's tasks.
    pub workers: usize,
    #[schema(required)]
    pub group: Option<String>,
    pub priority: i32,
    pub storage: StorageStatus,
    /// The schedule that submitted it.
    #[schema(required)]
    pub schedule: Option<String>,
    /// Set once a job with `notify` has ended.
    #[schema(required)]
    pub notice: Option<NoticeStatus>,
    /// The job record that this status was computed from.
    #[serde(skip_serializing)]
    #[schema(ignore, value_type = Object)]
    pub info: JobInfo,
}

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct TaskCounts {
    pub total: u64,
    pub done: u64,
    pub failed: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CodeUse {
    pub plugin: String,
    pub with: BTreeMap<String, String>,
    /// How many tasks this code completed.
    pub tasks: u64,
    /// The digest of each component that `plugin` and `with` name.
    #[schema(value_type = BTreeMap<String, String>)]
    pub digests: BTreeMap<String, Digest>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Phase)]
pub struct PhaseStatus {
    #[schema(value_type = String)]
    pub name: Arc<str>,
    pub total: u64,
    pub done: u64,
    /// From the start of its first pack to the commit of its latest.
    pub wall_seconds: f64,
    /// Summed over its tasks, excluding the time that they spent waiting.
    pub cpu_seconds: f64,
    pub longest_task_seconds: f64,
    #[schema(required)]
    pub seconds_left: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Bag)]
pub struct BagStatus {
    pub closed: bool,
    pub tasks_in: u64,
    pub results_out: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Notice)]
pub struct NoticeStatus {
    pub state: NoticeState,
    pub attempts: u32,
    /// Why the latest attempt failed.
    #[schema(required)]
    pub error: Option<String>,
}

impl From<&Notice> for NoticeStatus {
    fn from(notice: &Notice) -> Self {
        Self { state: notice.state, attempts: notice.attempts, error: notice.error.clone() }
    }
}

/// An output file or an attachment.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = File)]
pub struct FileStatus {
    pub name: String,
    pub bytes: u64,
    /// Only for an attachment.
    #[schema(required)]
    pub media_type: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Storage)]
pub struct StorageStatus {
    pub requests: u64,
    #[serde(flatten)]
    pub usage: Usage,
    /// What the requests cost, or on a local store would have cost, at the prices in use.
    pub dollars: f64,
}

impl FileStatus {
    /// Returns `None` for a folder.
    pub fn of(job: &Job, output: &taskbag_protocol::Output) -> Option<Self> {
        let (name, media_type) = match &output.target {
            Target::Attachment { name, media_type } => (name.clone(), Some(media_type.clone())),
            Target::File(key) => {
                let file = job.spec.outputs.iter().find(|file| file.key == *key);
                (file.map_or_else(|| key.option.clone(), |file| file.name.clone()), None)
            }
            Target::Folder(_) | Target::FolderFile { .. } => return None,
        };
        Some(Self { name, bytes: output.content.size(), media_type })
    }
}
