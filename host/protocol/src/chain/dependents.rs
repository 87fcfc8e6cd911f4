//! Keeping a job for as long as another job or a schedule needs it.
//!
//! A new dependent stores its own record, and then raises the revision of each source. Whoever removes a job reads its
//! revision, then looks for dependents, and then removes it only at that revision. So one of them sees the other.

use std::collections::BTreeSet;

use crate::{Error, Job, JobHandle, JobId, Pool, Result, State};

impl Job {
    /// The jobs whose records or outputs this one needs if it runs on, or runs again.
    pub(crate) fn needed_jobs(&self) -> BTreeSet<JobId> {
        if self.is_final() {
            return BTreeSet::new();
        }
        let spec = &self.spec;
        let with_outputs = spec.chained.iter().map(|input| input.source);
        let awaited = spec.after.iter().copied().filter(|_| self.is_waiting);
        with_outputs.chain(awaited).chain(spec.items_from.filter(|_| !self.closed)).collect()
    }
}

impl Pool {
    /// Call this once the dependent's record is stored. A source that is gone fails the dependent when it starts.
    pub(crate) async fn announce_need_of(&self, sources: BTreeSet<JobId>) -> Result<()> {
        for source in sources {
            // No job has started to read one that is running.
            match self.job_handle(source).update_job(|job| Ok(job.state != State::Running)).await {
                Ok(_) | Err(Error::Unknown(_) | Error::Damaged(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl JobHandle {
    pub(crate) async fn remove_unless_needed(&self) -> Result<()> {
        loop {
            let seen = self.find_job().await?.ok_or_else(|| self.unknown())?;
            if seen.state != State::Removed
                && let Some(advice) = self.find_dependent().await?
            {
                return Err(Error::Invalid(format!("{} is needed by {advice}", seen.title())));
            }
            let is_unread = |job: &Job| seen.state == State::Running && job.state == State::Running;
            if self.remove_if(|job| job.revision == seen.revision || is_unread(job)).await? {
                return Ok(());
            }
        }
    }

    /// Names a running job or a schedule that needs this job, and says how to end that need.
    pub(crate) async fn find_dependent(&self) -> Result<Option<String>> {
        let pool = self.pool();
        for entry in pool.active_jobs().await?.iter().filter(|entry| entry.job != self.id()) {
            if let Some(job) = pool.skip_damaged(pool.job_handle(entry.job).find_job().await)?.flatten()
                && job.state == State::Running
                && job.needed_jobs().contains(&self.id())
            {
                return Ok(Some(format!("{}: let that end, or run `taskbag cancel {}`", job.title(), job.id)));
            }
        }
        let schedule = pool.schedules().await?.into_iter().find(|it| it.spec.sources().contains(&self.id()));
        Ok(schedule.map(|it| format!("the schedule {0}: first run `taskbag schedule rm {0}`", it.name)))
    }
}
