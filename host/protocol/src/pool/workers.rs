//! The worker list: a report from each worker. It is shown to users and used to size packs, but correctness does not
//! depend on it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::handle::Pool;
use crate::format::layout::WORKERS;
use crate::{Job, JobId, Result, TaskId, Timestamp, WorkerId, record};

/// A worker that misses this many reports is presumed dead.
pub(crate) const MAX_MISSED_REPORTS: u32 = 3;
/// One worker in `SAMPLE_SHARE` has an id that starts with this prefix.
const SAMPLE_PREFIX: &str = "0";
const SAMPLE_SHARE: usize = 16;
const MIN_SAMPLE_SIZE: usize = 16;
const DELETE_REPORT_AFTER: Duration = Duration::from_secs(3600);

/// A worker's periodic report about itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct WorkerReport {
    pub id: WorkerId,
    pub machine: String,
    pub process: u32,
    pub version: String,
    pub slots: usize,
    pub in_flight: usize,
    pub group: Option<String>,
    /// The names of the secrets that it has.
    pub secrets: Vec<String>,
    /// For the worker inside a command such as `taskbag run`, that command's jobs. Empty if it serves all jobs.
    #[serde(default)]
    pub only_jobs: Vec<JobId>,
    pub started: Timestamp,
    pub at: Timestamp,
    /// How soon the next report is due.
    pub interval: Duration,
    pub running: Vec<RunningTask>,
    /// How many times slower than the other workers it is, if it is much slower.
    pub slowdown: Option<f64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunningTask {
    pub job: JobId,
    pub task: TaskId,
    pub phase: String,
    pub started: Timestamp,
    pub progress: f32,
}

impl WorkerReport {
    fn is_live(&self, now: Timestamp) -> bool {
        now.since(self.at) <= self.interval * MAX_MISSED_REPORTS
    }

    /// Whether this worker would take the tasks of a job.
    pub fn serves(&self, job: &Job) -> bool {
        (self.only_jobs.is_empty() || self.only_jobs.contains(&job.id))
            && (job.spec.group.is_none() || job.spec.group == self.group)
            && job.spec.grants.secrets.iter().all(|name| self.secrets.contains(name))
    }
}

impl Pool {
    /// Stores the report. It lists only as many running tasks as fit in the row, because each report would otherwise
    /// leave a blob behind.
    pub async fn report_worker(&self, report: &WorkerReport) -> Result<()> {
        let rows = self.rows(WORKERS);
        let mut report = report.clone();
        while !report.running.is_empty() && !rows.fits(&record::encode(&report)) {
            report.running.pop();
        }
        rows.put(&report.id.to_string(), &report).await
    }

    /// Removes a worker that is stopping from the list.
    pub async fn leave(&self, worker: WorkerId) -> Result<()> {
        self.rows(WORKERS).delete(&worker.to_string(), None).await
    }

    /// Returns the live workers, oldest first. It also deletes old reports, and damaged ones, which a live worker will
    /// rewrite.
    pub async fn workers(&self) -> Result<Vec<WorkerReport>> {
        let rows = self.rows(WORKERS);
        let now = self.env().now();
        let mut live = Vec::new();
        for row in rows.scan_raw("").await? {
            match rows.decode_or_skip::<WorkerReport>(&row).await? {
                Some(report) if report.is_live(now) => live.push(report),
                Some(report) if now.since(report.at) <= DELETE_REPORT_AFTER => {}
                _ => rows.delete(&row.key, Some(&row.etag)).await?,
            }
        }
        live.sort_by_key(|report| report.started);
        Ok(live)
    }

    /// The total slots of the live workers. In a large pool it is estimated from a sample, so that each worker need not
    /// read every report.
    pub async fn live_slots(&self) -> Result<usize> {
        let mut sample = self.rows(WORKERS).readable_values::<WorkerReport>(SAMPLE_PREFIX).await?;
        sample.retain(|report| report.is_live(self.env().now()));
        if sample.len() >= MIN_SAMPLE_SIZE {
            return Ok(SAMPLE_SHARE * sample.iter().map(|report| report.slots).sum::<usize>());
        }
        Ok(self.workers().await?.iter().map(|report| report.slots).sum())
    }
}
