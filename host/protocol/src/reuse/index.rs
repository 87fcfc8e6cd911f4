//! Finding the earlier jobs that have a job's reuse key, and listing the job for later ones.

use std::cmp::Reverse;
use std::sync::Arc;

use super::earlier_items::EarlierItems;
use super::outcome::EarlierOutcome;
use crate::content::BlobCopier;
use crate::format::IndexRow;
use crate::format::layout::REUSE_KEYS;
use crate::id::ReuseKey;
use crate::{Code, Job, JobHandle, Origin, Result, Spec, State, Task};

/// How many earlier jobs are searched. A job also offers what it has reused, so the latest usually has everything.
const MAX_EARLIER_JOBS: usize = 8;

/// What one worker knows of the jobs whose outcomes a job can take.
pub struct ReuseIndex {
    handle: JobHandle,
    spec: Arc<Spec>,
    code: Code,
    /// For a plain job, the earlier ones that are done, newest first.
    jobs: Vec<Job>,
    items: EarlierItems,
    copier: BlobCopier,
}

impl Job {
    /// Whether `task` may take an earlier job's outcome. A swap ends that, because the job's key covers its first code.
    pub fn may_reuse(&self, task: &Task) -> bool {
        self.spec.reuse && self.replaced.is_empty() && task.origin != Origin::Step
    }
}

impl JobHandle {
    /// Lists the job under its key, and reads what the earlier jobs with that key offer.
    pub async fn reuse_index(&self, job: &Job) -> Result<ReuseIndex> {
        let pool = self.pool();
        let key = self.list_for_reuse(job).await?;
        let mut rows = pool.rows(REUSE_KEYS).readable_values::<IndexRow>(&key.to_string()).await?;
        rows.sort_by_key(|row| Reverse(row.at));
        let mut earlier = Vec::new();
        for row in rows.iter().filter(|row| row.job != job.id) {
            let found = pool.skip_damaged(pool.job_handle(row.job).find_job().await)?.flatten();
            let has_outcomes = |it: &Job| it.state == State::Done || it.spec.is_open_bag;
            earlier.extend(found.filter(has_outcomes));
            if earlier.len() == MAX_EARLIER_JOBS {
                break;
            }
        }
        let mut items = EarlierItems::default();
        for bag in earlier.extract_if(.., |it| it.spec.is_open_bag) {
            items.add_bag(pool.job_handle(bag.id)).await?;
        }
        let copier = BlobCopier::new(self.folder().clone());
        Ok(ReuseIndex {
            handle: self.clone(),
            spec: job.spec.clone(),
            code: job.code.clone(),
            jobs: earlier,
            items,
            copier,
        })
    }

    /// The record gets the key before the row is written, so that a removal finds the row.
    async fn list_for_reuse(&self, job: &Job) -> Result<ReuseKey> {
        let key = match job.reuse_key {
            Some(key) => key,
            None => self.reuse_key(&job.spec, &job.code).await?,
        };
        self.update_job(|job| Ok(job.reuse_key.replace(key).is_none())).await?;
        let rows = self.pool().rows(REUSE_KEYS);
        rows.put(&self.reuse_row(key), &IndexRow { job: job.id, at: job.created }).await?;
        if self.find_job().await?.is_none_or(|job| job.state == State::Removed) {
            rows.delete(&self.reuse_row(key), None).await?;
        }
        Ok(key)
    }

    /// Takes a removed job off the list.
    pub(crate) async fn delete_reuse_row(&self, job: &Job) -> Result<()> {
        let Some(key) = job.reuse_key else { return Ok(()) };
        self.pool().rows(REUSE_KEYS).delete(&self.reuse_row(key), None).await
    }

    fn reuse_row(&self, key: ReuseKey) -> String {
        format!("{key}.{}", self.id())
    }
}

impl ReuseIndex {
    /// Returns the key of `task` if it is an item, and the earlier outcome if there is one.
    pub(crate) async fn look_up(&self, task: &Task) -> Result<(Option<ReuseKey>, Option<EarlierOutcome>)> {
        let Self { handle, spec, code, copier, .. } = self;
        let pool = handle.pool();
        if spec.is_open_bag {
            let key = handle.key_of_item(spec, task).await?;
            let outcome = pool.skip_damaged(self.items.outcome(key, task.id, code, copier).await)?;
            return Ok((Some(key), outcome.flatten()));
        }
        for job in &self.jobs {
            let outcome = pool.job_handle(job.id).outcome_of_job(job, code, copier).await;
            if let Some(outcome) = pool.skip_damaged(outcome)?.flatten() {
                return Ok((None, Some(outcome)));
            }
        }
        Ok((None, None))
    }
}
