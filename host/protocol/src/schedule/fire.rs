//! Turning a schedule's time into exactly one job.
//!
//! One conditional write moves the schedule on to its next time, and chooses the job's id. Whoever then submits the job
//! uses that id, so a second submission changes nothing.

use super::record::{Firing, Schedule, row_key};
use crate::format::layout::SCHEDULES;
use crate::{Error, JobHandle, JobId, Pool, Result, Spec, State};

impl Pool {
    /// Submits a job if the schedule is due and its last job has ended. That one job stands for all the times that have
    /// passed. Returns its id, unless another process came first.
    pub async fn fire_if_due(&self, seen: &Schedule) -> Result<Option<JobId>> {
        let now = self.env().now();
        let Some(time) = seen.next.filter(|_| seen.is_due(now)) else { return Ok(None) };
        if seen.unsubmitted_job().is_some() || self.is_last_job_running(seen).await? {
            return Ok(None);
        }
        let handle = self.new_job_handle();
        let last = Some(Firing { time, job: handle.id(), is_submitted: false });
        let mut fired = Schedule { next: seen.timetable.next_after(now)?, last, ..seen.clone() };
        let pinned = handle.follow_data_sets(&mut fired.spec).await?;
        let fire = |current: Option<&Schedule>| {
            Ok(current.filter(|current| current.id == seen.id && current.next == seen.next).map(|_| fired.clone()))
        };
        let current = self.rows(SCHEDULES).update(&row_key(&seen.name)?, fire).await?;
        for folder in pinned {
            handle.unpin_data(&folder).await?;
        }
        if current.and_then(|current| current.unsubmitted_job()) != Some(handle.id()) {
            return Ok(None);
        }
        self.submit_chosen_job(&seen.name, handle.id()).await?;
        Ok(Some(handle.id()))
    }

    /// Submits the job that a schedule has chosen, unless that has been done.
    pub async fn submit_chosen_job(&self, name: &str, job: JobId) -> Result<()> {
        let handle = self.job_handle(job);
        // A removal marks the job as submitted before it deletes the record, so these are read in the other order.
        if matches!(self.skip_damaged(handle.find_job().await)?, Some(None)) {
            let schedule = self.rows(SCHEDULES).get::<Schedule>(&row_key(name)?).await?;
            let Some(schedule) = schedule.filter(|it| it.unsubmitted_job() == Some(job)) else { return Ok(()) };
            handle.submit(schedule.spec, schedule.code).await?;
        }
        self.mark_submitted(name, job).await
    }

    pub(crate) async fn mark_submitted(&self, name: &str, job: JobId) -> Result<()> {
        let mark = |schedule: Option<&Schedule>| {
            let Some(schedule) = schedule.filter(|it| it.unsubmitted_job() == Some(job)) else { return Ok(None) };
            let last = schedule.last.map(|last| Firing { is_submitted: true, ..last });
            Ok(Some(Schedule { last, ..schedule.clone() }))
        };
        self.skip_damaged(self.rows(SCHEDULES).update(&row_key(name)?, mark).await).map(drop)
    }

    async fn is_last_job_running(&self, schedule: &Schedule) -> Result<bool> {
        let Some(last) = schedule.last else { return Ok(false) };
        let job = self.skip_damaged(self.job_handle(last.job).find_job().await)?.flatten();
        Ok(job.is_some_and(|job| job.state == State::Running))
    }
}

impl JobHandle {
    /// Gives `spec` the current version of each of its data sets, and returns the folders that are pinned for that.
    /// If a name is gone, or is no longer shared with the owner, it keeps the version that it has.
    async fn follow_data_sets(&self, spec: &mut Spec) -> Result<Vec<String>> {
        let mut pinned = Vec::new();
        for (option, name) in spec.data_sets.clone() {
            if !self.pool().may_read_data_set(&spec.owner, &name).await? {
                continue;
            }
            let data_set = match self.pin_data_set(&name).await {
                Err(Error::Unknown(_)) => continue,
                found => found?,
            };
            pinned.push(data_set.folder.clone());
            spec.read_data_set(&option, data_set);
        }
        Ok(pinned)
    }
}
