//! The description of a live worker.

use serde::{Deserialize, Serialize};
use taskbag_protocol::{JobId, TaskId, WorkerId, WorkerReport};
use utoipa::ToSchema;

use super::time::rfc3339;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Worker)]
pub struct WorkerStatus {
    #[schema(value_type = String)]
    pub worker: WorkerId,
    pub machine: String,
    pub process: u32,
    pub version: String,
    pub slots: usize,
    pub in_flight: usize,
    #[schema(required)]
    pub group: Option<String>,
    /// The names of its secrets, without their values.
    pub secrets: Vec<String>,
    /// Set if it serves one job and no other.
    #[schema(value_type = Option<String>, required)]
    pub only_job: Option<JobId>,
    #[schema(format = DateTime)]
    pub started: String,
    #[schema(format = DateTime)]
    pub last_seen: String,
    /// The tasks that had run for over a second at its last report.
    pub running: Vec<TaskStatus>,
    /// How many times slower it is than the other workers. Null unless it is much slower.
    #[schema(required)]
    pub slowdown: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = RunningTask)]
pub struct TaskStatus {
    #[schema(value_type = String)]
    pub job: JobId,
    #[schema(value_type = String)]
    pub task: TaskId,
    pub phase: String,
    #[schema(format = DateTime)]
    pub started: String,
    /// From 0 to 1, as the task reports it.
    pub progress: f32,
}

impl From<WorkerReport> for WorkerStatus {
    fn from(report: WorkerReport) -> Self {
        Self {
            worker: report.id,
            machine: report.machine,
            process: report.process,
            version: report.version,
            slots: report.slots,
            in_flight: report.in_flight,
            group: report.group,
            secrets: report.secrets,
            only_job: report.only_jobs.first().copied().filter(|_| report.only_jobs.len() == 1),
            started: rfc3339(report.started),
            last_seen: rfc3339(report.at),
            running: report.running.into_iter().map(TaskStatus::from).collect(),
            slowdown: report.slowdown,
        }
    }
}

impl From<taskbag_protocol::RunningTask> for TaskStatus {
    fn from(run: taskbag_protocol::RunningTask) -> Self {
        Self { job: run.job, task: run.task, phase: run.phase, started: rfc3339(run.started), progress: run.progress }
    }
}
