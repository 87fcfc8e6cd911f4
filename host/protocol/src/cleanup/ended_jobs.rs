//! Cleaning up after a job has ended or been removed: deleting its queues, its intermediate data and its active-job
//! entry.

use std::time::Duration;

use crate::format::layout::{JOB_FOLDERS, key};
use crate::pool::ABANDONED_AFTER;
use crate::{ActiveJob, Job, JobHandle, Resource, Result, State};

impl JobHandle {
    /// Returns the job if it is running or has a pending notice. Otherwise cleans it up and removes it from the
    /// active-job list.
    ///
    /// `age` is how long the entry is known to have been unchanged.
    pub async fn active_job_or_clean_up(&self, entry: &ActiveJob, age: Duration) -> Result<Option<Job>> {
        let job = self.find_job().await?;
        if job.as_ref().is_some_and(Job::is_active) {
            return Ok(job);
        }
        let is_change_pending = job.as_ref().is_none_or(|job| job.generation < entry.generation());
        if is_change_pending && age < ABANDONED_AFTER {
            return Ok(None);
        }
        self.delete_unneeded_data(job.as_ref()).await?;
        self.unlist(entry).await?;
        Ok(None)
    }

    /// Deletes what a job that has ended no longer needs.
    pub async fn clean_up(&self) -> Result<()> {
        self.delete_unneeded_data(self.find_job().await?.as_ref()).await
    }

    /// Cleans up a job that has ended, unless another process has already finished doing so.
    pub async fn clean_up_if_listed(&self) -> Result<()> {
        if self.active_entry().await?.is_some() { self.clean_up_and_unlist().await } else { Ok(()) }
    }

    /// If the job has ended, deletes what it no longer needs and removes it from the active-job list.
    pub async fn clean_up_and_unlist(&self) -> Result<()> {
        let entry = self.active_entry().await?;
        let job = self.find_job().await?;
        self.delete_unneeded_data(job.as_ref()).await?;
        let Some(entry) = entry else { return Ok(()) };
        let has_ended = match &job {
            Some(job) if job.has_pending_notice() => false,
            // An entry with a later generation announces a retry.
            Some(job) if matches!(job.state, State::Done | State::Failed) => job.generation >= entry.generation(),
            Some(job) => job.state != State::Running,
            None => true,
        };
        if has_ended { self.unlist(&entry).await } else { Ok(()) }
    }

    /// Cleans up for garbage collection. Returns false if the job turns out to be running, or about to be submitted.
    pub(crate) async fn clean_up_leftovers(&self) -> Result<bool> {
        let entry = self.active_entry().await?;
        let age = entry.as_ref().map_or(Duration::MAX, |entry| entry.age(self.pool().env().now()));
        let job = self.find_job().await?;
        let is_in_use = match &job {
            Some(job) => job.is_active(),
            None => age < ABANDONED_AFTER,
        };
        if is_in_use {
            return Ok(false);
        }
        self.delete_unneeded_data(job.as_ref()).await?;
        if let Some(entry) = entry.filter(|_| age >= ABANDONED_AFTER) {
            self.unlist(&entry).await?;
        }
        Ok(true)
    }

    /// Deletes the job's data if the job has been removed. Call this after a write that may have raced with a removal.
    pub(crate) async fn clean_up_if_removed(&self) -> Result<()> {
        match self.find_job().await? {
            Some(job) if job.state != State::Removed => Ok(()),
            gone => self.delete_unneeded_data(gone.as_ref()).await,
        }
    }

    /// Deletes whatever the job's state makes unnecessary: everything, if it is removed or has no record. The queue is
    /// deleted first, so that a stalled worker cannot start anything new.
    async fn delete_unneeded_data(&self, job: Option<&Job>) -> Result<()> {
        let queues = &self.pool().store().queues;
        tracing::debug!(job = %self.id(), "cleaning up the job");
        let Some(job) = job.filter(|job| job.state != State::Removed) else {
            if let Some(tombstone) = job {
                self.delete_key_row(tombstone).await?;
                self.delete_reuse_row(tombstone).await?;
                self.pool().delete_share(&Resource::Job(self.id())).await?;
            }
            queues.destroy(&self.queue()).await?;
            self.destroy_rank_queues().await?;
            self.permanent_rows().delete_prefix("").await?;
            self.pool().folder(&format!("{JOB_FOLDERS}{}", self.id())).clear_except(&[]).await?;
            return self.job_rows().delete(&self.id().to_string(), None).await;
        };
        if job.is_final() {
            queues.destroy(&self.queue()).await?;
            self.destroy_rank_queues().await?;
        }
        if job.discards_intermediate_data() {
            self.work_rows().delete_prefix(key::WORK).await?;
            if let Some(kept) = self.deliverables(job).await? {
                self.folder().clear_except(&[&kept]).await?;
            }
            self.pool().delete_temporary_inputs(job).await?;
        }
        Ok(())
    }
}

impl Job {
    /// Whether it needs a worker for more than cleaning up.
    pub fn is_active(&self) -> bool {
        self.state == State::Running || self.has_pending_notice()
    }

    /// Whether none of its tasks can run again. Those of a finished open bag or kept job can, through a redo.
    pub(crate) fn is_final(&self) -> bool {
        self.state == State::Cancelled || self.state == State::Done && !self.spec.is_open_bag && !self.spec.keep
    }

    /// Whether its intermediate data should be deleted. An open bag's commits stay, because they are its results.
    pub(crate) fn discards_intermediate_data(&self) -> bool {
        self.is_final() && !self.spec.keep && !self.spec.is_open_bag
    }
}
