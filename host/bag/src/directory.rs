//! The list of jobs that need a worker: running ones, and ended ones that are still to be swept.
//!
//! A listing is written before the change that it announces and again after it. It is deleted last, and only if nobody
//! has written it since its job was seen to have ended.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use taskbag_storage::ETag;

use crate::bag::{JOB_FOLDERS, key};
use crate::{Bag, Job, JobId, Pool, Result, State, Timestamp};

const DIRECTORY: &str = "directory";
/// How long the change that a listing announces may take to come.
const MOST_ANNOUNCEMENT_AGE: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Announcement {
    generation: u32,
    group: Option<String>,
    at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Listing {
    pub job: JobId,
    announced: Announcement,
    etag: ETag,
}

impl Listing {
    pub fn group(&self) -> Option<&str> {
        self.announced.group.as_deref()
    }
}

impl Pool {
    pub async fn directory(&self) -> Result<Vec<Listing>> {
        let (rows, mut listings) = (self.rows(DIRECTORY), Vec::new());
        for row in rows.scan_raw("").await? {
            listings.push(Listing { job: row.key.parse()?, announced: rows.decode(&row).await?, etag: row.etag });
        }
        Ok(listings)
    }
}

impl Bag {
    /// Announces that `job` is, or is about to be, of this generation.
    pub(crate) async fn list(&self, job: &Job, generation: u32) -> Result<()> {
        let announced = Announcement { generation, group: job.spec.group.clone(), at: self.pool().env().now() };
        self.pool().rows(DIRECTORY).put(&self.id().to_string(), &announced).await
    }

    /// Gives the job if it is running. If it has ended, sweeps up after it and takes it out of the directory.
    pub async fn follow_up(&self, listing: &Listing) -> Result<Option<Job>> {
        let job = self.find_job().await?;
        if job.as_ref().is_some_and(|job| job.state == State::Running) {
            return Ok(job);
        }
        let is_to_come = job.as_ref().is_none_or(|job| job.generation < listing.announced.generation);
        if is_to_come && self.pool().env().now().since(listing.announced.at) < MOST_ANNOUNCEMENT_AGE {
            return Ok(None);
        }
        self.sweep(job.as_ref()).await?;
        self.pool().rows(DIRECTORY).delete(&self.id().to_string(), Some(&listing.etag)).await?;
        Ok(None)
    }

    /// Deletes what a job that has ended no longer needs.
    pub async fn tidy_up(&self) -> Result<()> {
        self.sweep(self.find_job().await?.as_ref()).await
    }

    /// Does at once what the next worker to read the directory would.
    pub async fn tidy_up_and_unlist(&self) -> Result<()> {
        let (rows, key) = (self.pool().rows(DIRECTORY), self.id().to_string());
        let listed = rows.get_tagged::<Announcement>(&key).await?;
        let job = self.find_job().await?;
        self.sweep(job.as_ref()).await?;
        let is_over = |announced: &Announcement| match &job {
            Some(job) if matches!(job.state, State::Done | State::Failed) => job.generation >= announced.generation,
            Some(job) => job.state != State::Running,
            None => true,
        };
        match listed {
            Some((announced, etag)) if is_over(&announced) => rows.delete(&key, Some(&etag)).await,
            _ => Ok(()),
        }
    }

    /// For whoever has written to a job that may have been removed meanwhile.
    pub(crate) async fn sweep_if_removed(&self) -> Result<()> {
        match self.find_job().await? {
            Some(job) if job.state != State::Removed => Ok(()),
            gone => self.sweep(gone.as_ref()).await,
        }
    }

    /// The queue goes first, so that a stalled worker can start nothing new.
    pub(crate) async fn sweep(&self, job: Option<&Job>) -> Result<()> {
        let queues = &self.pool().store().queues;
        let Some(job) = job.filter(|job| job.state != State::Removed) else {
            queues.destroy(&self.queue()).await?;
            self.lasting_rows().delete_prefix("").await?;
            self.pool().folder(&format!("{JOB_FOLDERS}{}", self.id())).clear_except(&[]).await?;
            return self.job_rows().delete(&self.id().to_string(), None).await;
        };
        // A finished bag keeps its queue for `retry`, and its commits because they are its results.
        if job.state == State::Cancelled || job.state == State::Done && !job.spec.is_open_bag {
            queues.destroy(&self.queue()).await?;
            if !job.spec.keep && !job.spec.is_open_bag {
                self.work_rows().delete_prefix(key::WORK).await?;
                let kept: Vec<_> = job.outputs.iter().map(|output| &output.content).chain(&job.result).collect();
                self.folder().clear_except(&kept).await?;
            }
        }
        Ok(())
    }
}
