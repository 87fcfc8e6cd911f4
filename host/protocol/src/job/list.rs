//! Listing all of a store's jobs.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use taskbag_storage::{ETag, Row};
use tokio::sync::Mutex;

use super::record::{Job, State};
use crate::format::layout::JOBS;
use crate::{JobId, Pool, Result};

/// A summary of each job, for a process that lists them often. It decodes only the records that have changed.
pub struct JobIndex<T> {
    summarize: fn(&Job) -> T,
    scans_started: AtomicU64,
    latest: Mutex<Scan<T>>,
}

struct Scan<T> {
    number: u64,
    /// By the key of the job's row.
    summaries: HashMap<String, (ETag, Arc<T>)>,
}

impl<T> JobIndex<T> {
    pub fn new(summarize: fn(&Job) -> T) -> Self {
        let latest = Mutex::new(Scan { number: 0, summaries: HashMap::new() });
        Self { summarize, scans_started: AtomicU64::new(0), latest }
    }

    /// The summaries of [`Pool::jobs`], in no order. Callers that wait at the same time share the next scan.
    pub async fn summaries(&self, pool: &Pool) -> Result<Vec<Arc<T>>> {
        let started_before_call = self.scans_started.load(Ordering::SeqCst);
        let mut latest = self.latest.lock().await;
        if latest.number <= started_before_call {
            let number = self.scans_started.fetch_add(1, Ordering::SeqCst) + 1;
            self.update(&mut latest.summaries, pool).await?;
            latest.number = number;
        }
        Ok(latest.summaries.values().map(|(_, summary)| summary.clone()).collect())
    }

    async fn update(&self, summaries: &mut HashMap<String, (ETag, Arc<T>)>, pool: &Pool) -> Result<()> {
        let rows = pool.store().table.scan(JOBS, "").await?;
        let keys: HashSet<_> = rows.iter().map(|row| &row.key).collect();
        summaries.retain(|key, _| keys.contains(key));
        for row in &rows {
            if summaries.get(&row.key).is_some_and(|(etag, _)| *etag == row.etag) {
                continue;
            }
            match pool.decode_job(row).await? {
                Some(job) => summaries.insert(row.key.clone(), (row.etag.clone(), Arc::new((self.summarize)(&job)))),
                None => summaries.remove(&row.key),
            };
        }
        Ok(())
    }
}

impl Pool {
    /// Every job whose record can be read, newest first.
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for row in self.store().table.scan(JOBS, "").await? {
            jobs.extend(self.decode_job(&row).await?);
        }
        jobs.sort_by_key(|job| Reverse(job.created));
        Ok(jobs)
    }

    /// Returns `None` for a job that is damaged or removed.
    async fn decode_job(&self, row: &Row) -> Result<Option<Job>> {
        let Some(id) = self.rows(JOBS).parse_key(row) else { return Ok(None) };
        let job = self.job_handle(id).job_rows().decode_or_skip::<Job>(row).await?;
        Ok(job.filter(|job| job.state != State::Removed))
    }

    /// The ids that start with `prefix`, which must be hexadecimal. Jobs whose records are damaged are included.
    pub async fn job_ids_starting_with(&self, prefix: &str) -> Result<Vec<JobId>> {
        let rows = self.rows(JOBS);
        Ok(rows.scan_raw(prefix).await?.iter().filter_map(|row| rows.parse_key(row)).collect())
    }
}
