use taskbag_storage::{Meter, Store};

use crate::rows::Rows;
use crate::{Bag, Env, Error, Folder, Job, JobId, Result, State};

pub(crate) const JOBS: &str = "jobs";

/// One process's view of a store and all that is in it. Clones share it.
#[derive(Clone)]
pub struct Pool {
    store: Store,
    env: Env,
    pub(crate) turns: crate::rate::Turns,
    pub(crate) doorbells: crate::ranks::Doorbells,
}

impl Pool {
    pub fn new(store: Store, env: Env) -> Self {
        Self { store, env, turns: Default::default(), doorbells: Default::default() }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn env(&self) -> &Env {
        &self.env
    }

    /// The same pool, and a meter of the requests made through this view of it.
    pub fn metered(&self) -> (Self, Meter) {
        let (store, meter) = self.store.metered();
        (self.with_store(store), meter)
    }

    /// The same pool through a wrapper of its store.
    pub fn with_store(&self, store: Store) -> Self {
        Self { store, ..self.clone() }
    }

    /// A job, whether or not it exists.
    pub fn bag(&self, id: JobId) -> Bag {
        Bag::new(self.clone(), id)
    }

    /// A job that is yet to be submitted.
    pub fn new_bag(&self) -> Bag {
        self.bag(JobId(self.env.random()))
    }

    pub fn folder(&self, path: &str) -> Folder {
        Folder::new(&self.store, path.into())
    }

    /// Every job, the newest first.
    pub async fn jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        for row in self.store.table.scan(JOBS, "").await? {
            match self.bag(row.key.parse()?).job_rows().decode::<Job>(&row).await {
                Ok(job) if job.state == State::Removed => {}
                Ok(job) => jobs.push(job),
                // The job was removed between the scan and the read of its blob.
                Err(Error::Damaged(_)) if self.store.table.get(JOBS, &row.key).await?.is_none() => {}
                Err(error) => return Err(error),
            }
        }
        jobs.sort_by_key(|job| std::cmp::Reverse(job.created));
        Ok(jobs)
    }

    /// Rows that belong to no job.
    pub(crate) fn rows(&self, partition: &str) -> Rows {
        Rows::new(self, partition.into(), self.folder(&format!("records/{partition}")))
    }
}
