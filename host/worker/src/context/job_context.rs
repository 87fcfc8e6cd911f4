//! A worker's view of one job that it serves.

use std::sync::Arc;

use parking_lot::Mutex;
use taskbag_protocol::{Error, Job, JobHandle, ReuseIndex, State};
use taskbag_storage::{Meter, Notifier};
use tokio::sync::{OnceCell, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::job_timings::JobTimings;
use super::worker_context::WorkerContext;
use crate::admission::Reservation;
use crate::retry::{BackOff, retry_transient};
use crate::runner::{LoadError, Program};

pub(crate) struct JobContext {
    pub worker: Arc<WorkerContext>,
    pub handle: JobHandle,
    /// The handle that tasks use. Admission control counts its blob calls.
    pub handle_for_tasks: JobHandle,
    /// The latest revision of the job's record that this worker has seen.
    job: Mutex<Arc<Job>>,
    job_changed: Notifier,
    /// Cancelled when the job is no longer running. A job that is retried gets a new context.
    pub ended: CancellationToken,
    pub reservation: Reservation,
    pub timings: JobTimings,
    /// Read before the first task that may take an earlier job's outcome.
    pub reuse_index: OnceCell<ReuseIndex>,
    /// The worker does not poll the job's queue before this time, so that another worker gets a pack that it sent.
    pub no_receive_until: Mutex<Option<Instant>>,
    /// Counts the storage calls made through both handles.
    pub meter: Meter,
}

impl JobContext {
    pub fn new(worker: Arc<WorkerContext>, job: Job) -> Self {
        let (pool, meter) = worker.pool.metered();
        let pool_for_tasks = pool.with_store(worker.admission.count_blob_calls(pool.store()));
        Self {
            worker,
            handle: pool.job_handle(job.id),
            handle_for_tasks: pool_for_tasks.job_handle(job.id),
            job: Mutex::new(Arc::new(job)),
            job_changed: Notifier::default(),
            ended: CancellationToken::new(),
            reservation: Reservation::default(),
            timings: JobTimings::default(),
            reuse_index: OnceCell::new(),
            no_receive_until: Mutex::default(),
            meter,
        }
    }

    pub fn job(&self) -> Arc<Job> {
        self.job.lock().clone()
    }

    /// Records a freshly read job record, and returns it if the job is running. Otherwise cancels `ended`.
    pub fn update_job(&self, job: Option<Job>) -> Option<Arc<Job>> {
        let Some(job) = job.filter(|job| job.state == State::Running).map(Arc::new) else {
            self.ended.cancel();
            return None;
        };
        let mut known = self.job.lock();
        if job.revision > known.revision {
            *known = job.clone();
            self.job_changed.notify();
        }
        Some(job)
    }

    /// Returns a receiver that is notified whenever this worker sees a newer revision of the job.
    pub fn job_changes(&self) -> watch::Receiver<()> {
        self.job_changed.subscribe()
    }

    /// Waits until no more tasks may start under the record `job`: the job is paused, or has other code or limits.
    pub async fn superseded(&self, job: &Job) {
        self.later_revision(job, |latest| {
            latest.paused || latest.code != job.code || latest.spec.limits != job.spec.limits
        })
        .await;
    }

    /// Waits until a redo makes the tasks that run under the record `job` useless.
    pub async fn redone(&self, job: &Job) {
        self.later_revision(job, |latest| latest.round > job.round || latest.discards(&job.code)).await;
    }

    /// Waits until this worker sees a later revision of `job` that meets `condition`.
    async fn later_revision(&self, job: &Job, condition: impl Fn(&Job) -> bool) {
        let mut changes = self.job_changes();
        let is_met = |latest: Arc<Job>| latest.revision > job.revision && condition(&latest);
        while !is_met(self.job()) && changes.changed().await.is_ok() {}
    }

    /// Awaits `future`. Returns `None` if the job ends or the worker starts to shut down first.
    pub async fn unless_stopped<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.ended.cancelled() => None,
            () = self.worker.shutdown.cancelled() => None,
            output = future => Some(output),
        }
    }

    /// Returns `None` if this worker cannot run the job's code. Fails the job if no worker can.
    pub async fn load_program(&self, job: &Job) -> Option<Arc<dyn Program>> {
        let pool = self.handle.pool();
        let mut back_off = BackOff::new();
        loop {
            match self.worker.runner.load(pool, &job.code, &job.spec).await {
                Ok(program) => return Some(program),
                Err(LoadError::Transient(cause)) => back_off.sleep_after(pool.env(), &cause).await,
                Err(LoadError::TooNew(cause)) => {
                    tracing::warn!(job = %job.id, "leaving the job to a newer worker: {cause}");
                    return None;
                }
                Err(LoadError::Unusable(cause)) => {
                    let error = Error::Invalid(format!("{} cannot be loaded: {cause}", job.code.plugin.label));
                    self.handle_permanent_error(&error).await;
                    return None;
                }
            }
        }
    }

    /// Fails the job with `error`, unless the store refused this worker's request: another worker may succeed.
    pub async fn handle_permanent_error(&self, error: &Error) {
        let job = self.handle.id();
        if let Error::Store(taskbag_storage::Error::Refused(_)) = error {
            tracing::warn!(%job, "leaving a pack to another worker: {error}");
            return;
        }
        let cause = error.to_string();
        match retry_transient(self.handle.pool().env(), || self.handle.fail(&cause)).await {
            Ok(record) if record.state == State::Failed => tracing::warn!(%job, "the job cannot continue: {error}"),
            // The job had already ended, and the data that seemed to be missing had been cleaned up.
            _ => {}
        }
        self.ended.cancel();
    }
}
