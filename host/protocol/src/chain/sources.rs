//! How far the sources of a job are.

use std::collections::BTreeSet;

use futures::future::try_join_all;

use crate::{Error, Job, JobHandle, JobId, Pool, Result, State};

impl Pool {
    /// Reads the record of a job that another one needs.
    pub(crate) async fn source(&self, id: JobId) -> Result<Job> {
        let job = self.job_handle(id).find_job().await?.filter(|job| job.state != State::Removed);
        job.ok_or_else(|| Error::Invalid(format!("it needs job {id}, which has been removed")))
    }

    pub(crate) async fn check_exist(&self, sources: BTreeSet<JobId>) -> Result<()> {
        try_join_all(sources.into_iter().map(|id| self.source(id))).await.map(drop)
    }

    /// Fails with the reason if `source` has ended without success. A bag with a failed item has not succeeded.
    pub(crate) async fn check_not_failed(&self, source: &Job) -> Result<()> {
        let outcome = match source.state {
            State::Running => return Ok(()),
            State::Done => match self.job_handle(source.id).item_failure(source).await? {
                Some(error) => format!("in which an item failed: {error}"),
                None => return Ok(()),
            },
            State::Failed => format!("which failed: {}", source.error.as_deref().unwrap_or_default()),
            state @ (State::Cancelled | State::Removed) => format!("which was {state}"),
        };
        Err(Error::Invalid(format!("it needs {}, {outcome}", source.title())))
    }

    /// The sources that a running job still waits for, or takes items from.
    pub async fn unfinished_sources(&self, job: &Job) -> Result<Vec<JobId>> {
        let mut awaited = if job.is_waiting { job.spec.prerequisites() } else { BTreeSet::new() };
        awaited.extend(job.spec.items_from.filter(|_| !job.closed));
        let mut unfinished = Vec::new();
        for id in awaited.into_iter().filter(|_| job.state == State::Running) {
            let source = self.skip_damaged(self.job_handle(id).find_job().await)?.flatten();
            unfinished.extend(source.filter(|source| source.state == State::Running).map(|_| id));
        }
        Ok(unfinished)
    }
}

impl JobHandle {
    /// The error of one of an open bag's failed items, if it has any.
    pub async fn item_failure(&self, job: &Job) -> Result<Option<String>> {
        if !job.spec.is_open_bag {
            return Ok(None);
        }
        let pack_stats = self.pack_stats().await?;
        let failing = self.unresolved_failures(job, &pack_stats).await?;
        Ok(failing.iter().find_map(|(_, stats)| stats.failures.first()).map(|failure| failure.error.clone()))
    }
}
