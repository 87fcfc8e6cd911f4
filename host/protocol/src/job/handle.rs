//! The handle through which one job's record, rows, blobs and queue are reached.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::record::{Job, State};
use super::spec::Input;
use crate::format::Rows;
use crate::format::layout::{JOB_FOLDERS, JOB_PREFIX, JOBS, RECORDS_FOLDER, WORK_FOLDER};
use crate::{Error, Folder, JobId, Listing, Pool, Result};

/// A handle on one job. Each module of the protocol adds its operations here.
#[derive(Clone)]
pub struct JobHandle {
    pool: Pool,
    id: JobId,
    folder: Folder,
    /// By option. Clones share them, so that a worker reads each once for all the job's tasks.
    input_listings: Arc<Mutex<HashMap<String, Arc<Listing>>>>,
}

impl Pool {
    /// A handle on the job with this id, whether or not it exists.
    pub fn job_handle(&self, id: JobId) -> JobHandle {
        JobHandle::new(self.clone(), id)
    }

    /// A handle with a new id, for a job that is not yet submitted.
    pub fn new_job_handle(&self) -> JobHandle {
        self.job_handle(JobId(self.env().random()))
    }
}

impl JobHandle {
    fn new(pool: Pool, id: JobId) -> Self {
        let folder = pool.folder(&format!("{JOB_FOLDERS}{id}/{WORK_FOLDER}"));
        Self { folder, pool, id, input_listings: Arc::default() }
    }

    pub fn id(&self) -> JobId {
        self.id
    }

    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    /// The folder that holds the job's inputs, payloads, results and outputs.
    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// The listing of one of the job's input folders.
    pub async fn input_listing(&self, input: &Input) -> Result<Arc<Listing>> {
        let mut listings = self.input_listings.lock().await;
        if let Some(listing) = listings.get(&input.key.option) {
            return Ok(listing.clone());
        }
        let listing = Arc::new(self.pool.folder(&input.folder).listing(&input.content).await?);
        listings.insert(input.key.option.clone(), listing.clone());
        Ok(listing)
    }

    /// The name of the job's queue, which is also the name of its partition.
    pub fn queue(&self) -> String {
        format!("{JOB_PREFIX}{}", self.id)
    }

    /// Reads the job's record. Fails if the job does not exist or has been removed.
    pub async fn job(&self) -> Result<Job> {
        self.find_job().await?.filter(|job| job.state != State::Removed).ok_or_else(|| self.unknown())
    }

    /// Reads the job's record, which may be a tombstone ([`State::Removed`]).
    pub async fn find_job(&self) -> Result<Option<Job>> {
        self.job_rows().get(&self.id.to_string()).await
    }

    /// Updates the record in one conditional write. `change` edits a copy, and returns whether to store it. It may run
    /// several times: see [`Rows::update`].
    pub(crate) async fn update_job(&self, mut change: impl FnMut(&mut Job) -> Result<bool>) -> Result<Job> {
        let changed = |job: Option<&Job>| {
            let mut job = job.filter(|job| job.state != State::Removed).ok_or_else(|| self.unknown())?.clone();
            if !change(&mut job)? {
                return Ok(None);
            }
            job.revision += 1;
            Ok(Some(job))
        };
        let job = self.job_rows().update(&self.id.to_string(), changed).await?.ok_or_else(|| self.unknown())?;
        self.pool.store().notifier.notify();
        Ok(job)
    }

    pub fn unknown(&self) -> Error {
        Error::Unknown(format!("this store has no job {}: `taskbag status` lists its jobs", self.id))
    }

    /// The partition that holds the job's record.
    pub(crate) fn job_rows(&self) -> Rows {
        Rows::new(&self.pool, JOBS.into(), self.permanent_folder())
    }

    /// The rows that only an unfinished job needs, whose keys start with `key::WORK`.
    pub(crate) fn work_rows(&self) -> Rows {
        Rows::new(&self.pool, self.queue(), self.folder.clone())
    }

    /// The rows that stay until the job is removed.
    pub(crate) fn permanent_rows(&self) -> Rows {
        Rows::new(&self.pool, self.queue(), self.permanent_folder())
    }

    fn permanent_folder(&self) -> Folder {
        self.pool.folder(&format!("{JOB_FOLDERS}{}/{RECORDS_FOLDER}", self.id))
    }
}
