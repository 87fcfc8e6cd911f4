//! Polls the schedules, and submits a job for each that is due.

use std::collections::BTreeSet;
use std::time::Duration;

use taskbag_protocol::{JobId, Pool, Result, Schedule};
use tokio::time::sleep;

/// On a billed store, a worker finds a new schedule within this time.
const POLL_INTERVAL_BILLED: Duration = Duration::from_secs(60);
/// While a schedule is held up there, it is polled this often.
const OVERDUE_INTERVAL_BILLED: Duration = Duration::from_secs(10);
const POLL_INTERVAL_FREE: Duration = Duration::from_secs(1);
const OVERDUE_INTERVAL_FREE: Duration = Duration::from_millis(250);

struct SchedulePoller<'a> {
    pool: &'a Pool,
    poll_interval: Duration,
    overdue_interval: Duration,
    /// The jobs that the last poll found chosen and not yet submitted.
    unsubmitted: BTreeSet<JobId>,
}

/// Never returns.
pub(crate) async fn fire_schedules(pool: &Pool) {
    let (poll_interval, overdue_interval) = match pool.store().properties.billed {
        true => (POLL_INTERVAL_BILLED, OVERDUE_INTERVAL_BILLED),
        false => (POLL_INTERVAL_FREE, OVERDUE_INTERVAL_FREE),
    };
    let mut poller = SchedulePoller { pool, poll_interval, overdue_interval, unsubmitted: BTreeSet::new() };
    loop {
        sleep(poller.poll().await).await;
    }
}

impl SchedulePoller<'_> {
    /// Returns how long to wait before the next poll.
    async fn poll(&mut self) -> Duration {
        // The poll of the active-job list reports a store that is unavailable.
        let Ok(schedules) = self.pool.schedules().await else { return self.overdue_interval };
        let env = self.pool.env();
        let mut pause = env.jitter(self.poll_interval);
        for schedule in &schedules {
            match self.advance(schedule).await {
                Err(error) if !error.is_transient() => {
                    tracing::warn!(schedule = schedule.name, "could not submit the schedule's job: {error}");
                    continue;
                }
                _ => {}
            }
            if schedule.unsubmitted_job().is_some() || schedule.is_due(env.now()) {
                pause = pause.min(env.jitter(self.overdue_interval));
            } else if let Some(next) = schedule.next {
                pause = pause.min(next.since(env.now()));
            }
        }
        self.unsubmitted = schedules.iter().filter_map(Schedule::unsubmitted_job).collect();
        pause
    }

    async fn advance(&self, schedule: &Schedule) -> Result<()> {
        match schedule.unsubmitted_job() {
            Some(job) if self.unsubmitted.contains(&job) => self.pool.submit_chosen_job(&schedule.name, job).await?,
            // The worker that chose the job gets until the next poll to submit it.
            Some(_) => {}
            None => {
                if let Some(job) = self.pool.fire_if_due(schedule).await? {
                    tracing::info!(%job, schedule = schedule.name, "submitted");
                }
            }
        }
        Ok(())
    }
}
