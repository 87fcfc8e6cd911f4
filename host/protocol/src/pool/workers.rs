//! The worker list: a report from each worker. It is shown to users and used to size packs, but correctness does not
//! depend on it.

use std::time::Duration;

use futures::future::try_join_all;
use serde::{Deserialize, Serialize};

use super::handle::Pool;
use crate::format::layout::WORKERS;
use crate::{Job, JobId, Result, TaskId, Timestamp, WorkerId, record};

/// A worker that misses this many reports is presumed dead.
pub(crate) const MAX_MISSED_REPORTS: u32 = 3;
/// Ids are random hexadecimal numbers, so their first digits divide the workers into this many equal groups.
const ID_GROUPS: usize = 16;
const SAMPLE_SIZE: usize = 16;
/// With fewer workers in the first group, the pool is small enough to read whole.
const MIN_GROUP_SIZE: usize = 3;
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
        let mut sample = self.live_workers_in_group(0).await?;
        if sample.len() < MIN_GROUP_SIZE {
            return Ok(self.workers().await?.iter().map(|report| report.slots).sum());
        }
        let groups = SAMPLE_SIZE.div_ceil(sample.len());
        sample.extend(try_join_all((1..groups).map(|group| self.live_workers_in_group(group))).await?.concat());
        Ok(sample.iter().map(|report| report.slots).sum::<usize>() * ID_GROUPS / groups)
    }

    async fn live_workers_in_group(&self, group: usize) -> Result<Vec<WorkerReport>> {
        let mut reports = self.rows(WORKERS).readable_values::<WorkerReport>(&format!("{group:x}")).await?;
        reports.retain(|report| report.is_live(self.env().now()));
        Ok(reports)
    }
}

#[cfg(test)]
mod tests {
    use taskbag_storage::Store;

    use super::*;
    use crate::Env;

    #[tokio::test]
    async fn a_large_pool_is_counted_from_a_sample() {
        for (workers, max_share_read) in [(16, 1.1), (64, 0.3), (256, 0.1)] {
            let (pool, meter) = Pool::new(Store::in_memory(), Env::system()).metered();
            for first_byte in (0..=u8::MAX).step_by(256 / workers) {
                let report = WorkerReport {
                    id: WorkerId([first_byte; 6]),
                    machine: String::new(),
                    process: 0,
                    version: String::new(),
                    slots: 2,
                    in_flight: 2,
                    group: None,
                    secrets: Vec::new(),
                    only_jobs: Vec::new(),
                    started: pool.env().now(),
                    at: pool.env().now(),
                    interval: Duration::from_secs(600),
                    running: Vec::new(),
                    slowdown: None,
                };
                pool.report_worker(&report).await.unwrap();
            }
            assert_eq!(pool.live_slots().await.unwrap(), 2 * workers);
            let usage = meter.usage();
            assert!(usage.bytes_read as f64 <= max_share_read * usage.bytes_written as f64, "{workers}: {usage:?}");
        }
    }
}
