//! Polls the active-job list, starts and stops serving jobs, and finishes steps that a crashed process left undone.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use taskbag_protocol::{ActiveJob, Error, Job, JobId, NoticeSender, Result, State, Unsent, WorkerReport};
use tokio::task::{self, JoinSet};
use tokio::time::{Instant, sleep};

use super::notices::Notices;
use super::serve::serve_job;
use super::user_limits::UserLimits;
use crate::context::{JobContext, WorkerContext};
use crate::panics::output_or_panic;
use crate::retry::{BackOff, sleep_or_notified};

/// On a billed store an idle worker makes about six requests a minute, and finds a new job within this time.
const MAX_POLL_INTERVAL_BILLED: Duration = Duration::from_secs(12);
const MAX_POLL_INTERVAL_FREE: Duration = Duration::from_secs(1);
/// Applies however often the store's notifier fires.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(5);
/// Each poll reads the record of every active job, so each job adds this to the minimum interval.
const POLL_INTERVAL_PER_JOB: Duration = Duration::from_millis(2);

pub(crate) struct JobWatcher {
    worker: Arc<WorkerContext>,
    /// Describes this worker, which decides the jobs that it is eligible for.
    report: WorkerReport,
    served: BTreeMap<JobId, Arc<JobContext>>,
    /// The spawned calls of [`serve_job`].
    serving: JoinSet<()>,
    /// The job of each call in `serving` that has not returned. That call cleans up the job after its tasks stop.
    serving_jobs: HashMap<task::Id, JobId>,
    /// When this worker first saw each entry in its current form. The entry's own time is from another machine's clock.
    entries_seen: BTreeMap<JobId, (ActiveJob, Instant)>,
    /// When this worker first saw each item that a job's record lists as unsent.
    unsent_seen: BTreeMap<(JobId, Unsent), Instant>,
    notices: Notices,
    user_limits: UserLimits,
    slots_counted_at: Option<Instant>,
    last_error: Option<String>,
}

impl JobWatcher {
    pub fn new(worker: Arc<WorkerContext>, report: WorkerReport) -> Self {
        Self {
            user_limits: UserLimits::new(worker.clone()),
            worker,
            report,
            served: BTreeMap::new(),
            serving: JoinSet::new(),
            serving_jobs: HashMap::new(),
            entries_seen: BTreeMap::new(),
            unsent_seen: BTreeMap::new(),
            notices: Notices::default(),
            slots_counted_at: None,
            last_error: None,
        }
    }

    pub fn set_notice_sender(&mut self, sender: Arc<dyn NoticeSender>) {
        self.notices.sender = Some(sender);
    }

    /// Returns only when the worker has been idle for [`exit_when_idle`](crate::Config::exit_when_idle).
    pub async fn watch(&mut self) {
        let worker = self.worker.clone();
        let store = worker.pool.store();
        let mut back_off = BackOff::new();
        let mut last_busy = Instant::now();
        loop {
            let mut notifications = store.notifier.subscribe();
            let polled = self.poll_active_jobs().await;
            self.log_if_new(polled.err().map(|error| error.to_string()));
            if self.served.values().map(|context| context.job()).any(|job| !job.is_idle() && !job.paused) {
                last_busy = Instant::now();
            } else if worker.config.exit_when_idle.is_some_and(|limit| last_busy.elapsed() >= limit) {
                return;
            }
            let max_interval = self.max_poll_interval();
            let min_interval = MIN_POLL_INTERVAL.max(POLL_INTERVAL_PER_JOB * self.entries_seen.len() as u32);
            sleep(min_interval.min(max_interval)).await;
            sleep_or_notified(&mut notifications, back_off.next_pause(worker.pool.env(), max_interval)).await;
        }
    }

    /// Waits until no job is being served. Call it once the worker has started to shut down.
    pub async fn join_all(&mut self) {
        while let Some(joined) = self.serving.join_next().await {
            output_or_panic(joined);
        }
        self.notices.join_all().await;
        self.user_limits.join_all().await;
    }

    fn max_poll_interval(&self) -> Duration {
        let is_billed = self.worker.pool.store().properties.billed;
        let max = if is_billed { MAX_POLL_INTERVAL_BILLED } else { MAX_POLL_INTERVAL_FREE };
        if self.served.is_empty() { max } else { max.min(self.worker.config.heartbeat()) }
    }

    /// Checks every active job, even if some checks fail, and returns the first error.
    async fn poll_active_jobs(&mut self) -> Result<()> {
        while let Some((id, ())) = self.serving.try_join_next_with_id().and_then(output_or_panic) {
            self.serving_jobs.remove(&id);
        }
        let mut entries = self.worker.pool.active_jobs().await?;
        entries.retain(|entry| self.is_relevant(entry));
        // New jobs go first, so that one does not wait for a thousand others to be read.
        entries.sort_by_key(|entry| self.served.contains_key(&entry.job));
        self.entries_seen.retain(|job, (seen, _)| entries.iter().any(|entry| entry.job == *job && entry.is_same(seen)));
        let mut outcome = Ok(());
        let mut running = BTreeSet::new();
        for entry in entries {
            let is_running = self.check_job(&entry).await;
            // A job that could not be checked is assumed to be running.
            if !matches!(is_running, Ok(false)) {
                running.insert(entry.job);
            }
            outcome = outcome.and(is_running.map(drop));
        }
        self.unsent_seen.retain(|(job, _), _| running.contains(job));
        for (_, context) in self.served.extract_if(.., |job, _| !running.contains(job)) {
            context.ended.cancel();
        }
        self.user_limits.retain(&self.served.values().map(|context| context.job().spec.owner.clone()).collect());
        outcome
    }

    fn is_relevant(&self, entry: &ActiveJob) -> bool {
        let config = &self.worker.config;
        (config.only_jobs.is_empty() || config.only_jobs.contains(&entry.job))
            && entry.group().is_none_or(|group| Some(group) == config.group.as_deref())
    }

    /// Reads the entry's job, and serves it if this worker is eligible. Returns whether the job has started and
    /// is running.
    async fn check_job(&mut self, entry: &ActiveJob) -> Result<bool> {
        let (_, first_seen) = self.entries_seen.entry(entry.job).or_insert_with(|| (entry.clone(), Instant::now()));
        let entry_age = first_seen.elapsed();
        let handle = self.worker.pool.job_handle(entry.job);
        let job = if self.serving_jobs.values().any(|job| *job == entry.job) {
            handle.find_job().await.map(|job| job.filter(|job| job.state == State::Running))
        } else {
            handle.active_job_or_clean_up(entry, entry_age).await
        };
        let Some(job) = self.worker.pool.skip_damaged(job)?.flatten() else { return Ok(false) };
        let job = handle.start_if_ready(job).await?;
        if job.is_waiting || job.state != State::Running {
            self.notices.start_attempt_if_due(&self.worker.pool, &job);
            return Ok(false);
        }
        if self.report.serves(&job) {
            self.refresh_pool_slots().await?;
            self.start_or_update(job.clone());
        }
        match self.send_overdue(job).await {
            // No worker can send these packs, so the job would never end.
            Err(Error::Damaged(cause)) => handle.fail(&cause).await.map(|_| false),
            sent => sent.map(|()| true),
        }
    }

    /// Starts serving `job`, or updates its record if it is already being served.
    fn start_or_update(&mut self, job: Job) {
        let id = job.id;
        if let Some(context) = self.served.get(&id).filter(|context| !context.ended.is_cancelled()) {
            context.update_job(Some(job));
            return;
        }
        tracing::info!(job = %id, "serving {}", job.code.plugin.label);
        self.user_limits.add(&job.spec.owner);
        let context = Arc::new(JobContext::new(self.worker.clone(), job));
        let spawned = self.serving.spawn(serve_job(context.clone()));
        self.serving_jobs.insert(spawned.id(), id);
        self.served.insert(id, context);
    }

    /// Sends what the job's record has listed as unsent for the duration of a lease. Until then the process that listed
    /// it is left to send it, which avoids duplicate messages.
    async fn send_overdue(&mut self, mut job: Job) -> Result<()> {
        let id = job.id;
        let lease = self.worker.config.lease;
        self.unsent_seen.retain(|(other, unsent), _| *other != id || job.unsent.contains(unsent));
        job.unsent.retain(|unsent| {
            let first_seen = self.unsent_seen.entry((id, *unsent)).or_insert_with(Instant::now);
            first_seen.elapsed() >= lease
        });
        self.worker.pool.job_handle(id).send_unsent(&job).await
    }

    /// Counts the pool's slots, at most once in each reporting interval.
    async fn refresh_pool_slots(&mut self) -> Result<()> {
        if self.slots_counted_at.is_none_or(|counted| counted.elapsed() >= self.report.interval) {
            let slots = self.worker.pool.live_slots().await?;
            self.worker.set_pool_slots(slots);
            self.slots_counted_at = Some(Instant::now());
        }
        Ok(())
    }

    /// Logs an error once, however many polls in a row return it.
    fn log_if_new(&mut self, error: Option<String>) {
        if error != self.last_error
            && let Some(error) = &error
        {
            tracing::warn!("{error}");
        }
        self.last_error = error;
    }
}
