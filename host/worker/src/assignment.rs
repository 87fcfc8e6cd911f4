//! One worker's service of one job.

use std::sync::Arc;
use std::time::Duration;

use taskbag_bag::{Bag, Error, Job, State, WorkerId};
use taskbag_storage::{Message, Meter, Usage};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::admission::{Company, Seat};
use crate::patience::{BackOff, news, pause_after, persist};
use crate::worker::Shared;
use crate::{LoadError, Program, delivery};

/// No bell rings when a back-off or a lease runs out, so an empty queue is still polled.
const LONGEST_FREE_POLL: Duration = Duration::from_millis(250);
const LONGEST_BILLED_POLL: Duration = Duration::from_secs(4);
const USAGE_INTERVAL: Duration = Duration::from_secs(30);

pub(crate) struct Assignment {
    pub shared: Arc<Shared>,
    pub bag: Bag,
    pub bag_for_tasks: Bag,
    /// The latest copy seen.
    pub job: watch::Sender<Arc<Job>>,
    /// The job is no longer running. If it is retried, a new assignment serves it.
    pub over: CancellationToken,
    meter: Meter,
}

impl Assignment {
    pub fn new(shared: Arc<Shared>, job: Job) -> Self {
        let (pool, meter) = shared.pool.metered();
        let for_tasks = pool.with_store(shared.admission.watching(pool.store()));
        let (bag, bag_for_tasks) = (pool.bag(job.id), for_tasks.bag(job.id));
        Self {
            shared,
            bag,
            bag_for_tasks,
            job: watch::Sender::new(Arc::new(job)),
            over: CancellationToken::new(),
            meter,
        }
    }

    /// Takes note of a fresh copy of the job, and gives it back if the job is running.
    pub fn observe(&self, job: Option<Job>) -> Option<Arc<Job>> {
        let Some(job) = job.filter(|job| job.state == State::Running).map(Arc::new) else {
            self.over.cancel();
            return None;
        };
        self.job.send_if_modified(|known| {
            let is_newer = job.revision > known.revision;
            if is_newer {
                *known = job.clone();
            }
            is_newer
        });
        Some(job)
    }

    /// Gives nothing if the job ends or the worker starts to leave first.
    pub async fn while_open<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.over.cancelled() => None,
            () = self.shared.leaving.cancelled() => None,
            output = future => Some(output),
        }
    }

    /// Returns once the job is over or the worker is leaving, and every pack that it held is settled or handed back.
    pub async fn serve(self: Arc<Self>) {
        let meter_id = WorkerId(self.bag.pool().env().random());
        let working = async {
            let mut deliveries = JoinSet::new();
            while let Some((message, seat)) = self.next_message().await {
                let (hunger, fed) = oneshot::channel();
                deliveries.spawn(delivery::handle(self.clone(), message, seat, hunger));
                fed.await.ok();
                while deliveries.try_join_next().is_some() {}
            }
            while deliveries.join_next().await.is_some() {}
        };
        let accounting = async {
            loop {
                sleep(USAGE_INTERVAL).await;
                self.record_usage(meter_id).await;
            }
        };
        tokio::select! { biased; () = working => {}, () = accounting => {} }
        self.record_usage(meter_id).await;
        // Tasks that were stopped may have written blobs after the job was swept.
        if self.over.is_cancelled() {
            self.bag.tidy_up().await.ok();
        }
    }

    async fn next_message(&self) -> Option<(Message, Seat)> {
        let (store, config) = (self.bag.pool().store(), &self.shared.config);
        let longest = if store.traits.billed { LONGEST_BILLED_POLL } else { LONGEST_FREE_POLL }.min(config.heartbeat());
        let mut back_off = BackOff::new();
        loop {
            // Loading first means that a worker which cannot run the code never touches the job's messages.
            let mut changes = self.job.subscribe();
            let job = changes.borrow_and_update().clone();
            if self.while_open(self.load(&job)).await?.is_none() {
                self.while_open(changes.changed()).await?.ok()?;
                continue;
            }
            let seat = self.while_open(self.shared.admission.seat(job.spec.priority, Company::Any)).await?;
            let mut bell = store.bell.listen();
            match store.queues.receive(&self.bag.queue(), 1, config.lease).await.map(|mut messages| messages.pop()) {
                Ok(Some(message)) => return Some((message, seat)),
                Ok(None) => {}
                Err(error) => tracing::debug!(job = %job.id, "could not receive: {error}"),
            }
            drop(seat);
            self.while_open(news(&mut bell, back_off.next(self.bag.pool().env(), longest))).await?;
        }
    }

    /// Gives nothing if this worker cannot run the job's code.
    pub async fn load(&self, job: &Job) -> Option<Arc<dyn Program>> {
        let (pool, mut back_off) = (self.bag.pool(), BackOff::new());
        loop {
            match self.shared.runner.load(pool, &job.code, &job.spec).await {
                Ok(program) => return Some(program),
                Err(LoadError::Passing(why)) => pause_after(pool.env(), &mut back_off, &why).await,
                Err(LoadError::TooNew(why)) => {
                    tracing::warn!(job = %job.id, "leaving the job to a newer worker: {why}");
                    return None;
                }
                Err(LoadError::Unusable(why)) => {
                    self.give_up(&Error::Invalid(format!("{} cannot be loaded: {why}", job.code.plugin.label))).await;
                    return None;
                }
            }
        }
    }

    /// Deals with an error that waiting will not cure.
    pub async fn give_up(&self, error: &Error) {
        let (job, cause) = (self.bag.id(), error.to_string());
        if let Error::TooNew(_) | Error::Store(taskbag_storage::Error::Refused(_)) = error {
            return tracing::warn!(%job, "leaving a pack to another worker: {error}");
        }
        match persist(self.bag.pool().env(), || self.bag.fail(&cause)).await {
            Ok(failed) if failed.state == State::Failed => tracing::warn!(%job, "the job cannot go on: {error}"),
            // The job has ended, and what seemed to be missing was swept.
            _ => {}
        }
        self.over.cancel();
    }

    async fn record_usage(&self, meter_id: WorkerId) {
        let usage = self.meter.usage();
        if usage != Usage::default()
            && let Err(error) = self.bag.record_usage(meter_id, usage).await
        {
            tracing::debug!(job = %self.bag.id(), "could not record storage usage: {error}");
        }
    }
}
