//! Estimating how many slots the running jobs could use.

use std::collections::BTreeMap;

use taskbag_protocol::{Job, PackStats, PhaseStats, Schedule, State};

use super::estimate::remaining_work;
use super::store_client::StoreClient;
use crate::error::Result;
use crate::types::demand::Demand;

/// One slot is requested for each this many seconds of remaining CPU time.
const SECONDS_PER_SLOT: f64 = 30.0;
/// Until a phase has been timed, each of its tasks is assumed to need this long.
const UNTIMED_TASK_SECONDS: f64 = 1.0;

impl StoreClient {
    pub(super) async fn estimate_demand(&self, group: Option<&str>) -> Result<Demand> {
        let (active_jobs, workers) = futures::try_join!(self.pool.active_jobs(), self.pool.workers())?;
        let slots = workers.iter().filter(|worker| worker.group.as_deref() == group).map(|worker| worker.slots).sum();
        let mut demand = Demand { slots, ..Demand::default() };
        let now = self.pool.env().now();
        let is_due = |schedule: &Schedule| schedule.is_due(now) || schedule.unsubmitted_job().is_some();
        let schedules = self.pool.schedules().await?;
        let mut has_other_work = schedules.iter().filter(|it| it.spec.group.as_deref() == group).any(is_due);
        for entry in active_jobs.iter().filter(|entry| entry.group() == group) {
            let handle = self.pool.job_handle(entry.job);
            let job = self.pool.skip_damaged(handle.find_job().await)?.flatten();
            let Some(job) = job else { continue };
            has_other_work |= self.has_work_other_than_tasks(&job).await?;
            if job.state != State::Running || job.is_waiting || job.is_idle() || job.paused {
                continue;
            }
            let pack_stats = self.pool.skip_damaged(handle.current_pack_stats(&job).await)?.unwrap_or_default();
            let (tasks, seconds) = work_left(&job, pack_stats.iter().map(|(_, stats)| stats));
            demand.jobs += 1;
            demand.tasks_left += tasks;
            demand.wanted += ((seconds / SECONDS_PER_SLOT).ceil() as u64).min(tasks).max(1);
        }
        // A pool that has shrunk to nothing needs one worker for that.
        demand.wanted = demand.wanted.max(has_other_work.into());
        Ok(demand)
    }

    /// Whether the job is ready to start, has its last items to fetch, or has a notice that is due.
    async fn has_work_other_than_tasks(&self, job: &Job) -> Result<bool> {
        if job.state != State::Running {
            return Ok(job.notice.as_ref().is_some_and(|notice| notice.is_due(self.pool.env().now())));
        }
        Ok((job.is_waiting || job.is_being_fed()) && self.waiting_for(job).await?.is_empty())
    }
}

/// Returns the number of unfinished tasks, and an estimate of their CPU time in seconds.
fn work_left<'a>(job: &Job, pack_stats: impl Iterator<Item = &'a PackStats>) -> (u64, f64) {
    let added = PhaseStats { created: job.added, created_cost: job.added as f64, ..PhaseStats::default() };
    let mut phases = BTreeMap::from([(job.first_phase(), added)]);
    for (name, part) in pack_stats.flat_map(|stats| &stats.phases) {
        *phases.entry(name).or_default() += *part;
    }
    let (mut tasks, mut seconds) = (0, 0.0);
    for phase in phases.values() {
        let left = phase.created.saturating_sub(phase.done);
        tasks += left;
        seconds += remaining_work(phase).map_or(left as f64 * UNTIMED_TASK_SECONDS, |work| work.computing);
    }
    (tasks, seconds)
}
