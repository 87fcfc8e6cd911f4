//! The steps for a leased pack: run a slice, commit, settle, and delete the message.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures::FutureExt;
use futures::future::{BoxFuture, join_all, try_join};
use taskbag_protocol::{Code, Commit, Copied, Job, Outcome, Pack, PackRun, Result, Settled, Task, Timestamp};
use taskbag_storage::Lease;
use tokio_util::task::AbortOnDropHandle;

use super::crash_isolation::{is_delivered_too_often, isolating_outcomes};
use super::lease_renewer::LeaseRenewer;
use super::slice::{ReceiveBlocker, Slice, SliceEnd};
use crate::admission::{Permit, PermitKind};
use crate::context::JobContext;
use crate::panics::output_or_panic;
use crate::retry::{BackOff, retry_transient};

/// A pack whose lease this worker holds.
pub(super) struct LeasedPack {
    context: Arc<JobContext>,
    pack: Pack,
    renewer: LeaseRenewer,
    started: Timestamp,
}

impl LeasedPack {
    /// Starts renewing the lease on the pack's message, whose content is `body`.
    pub fn new(context: Arc<JobContext>, pack: Pack, body: Bytes, lease: Lease) -> Self {
        let renewer = LeaseRenewer::start(&context.handle, &context.worker.config, pack.id, body, lease);
        let started = context.handle.pool().env().now();
        Self { context, pack, renewer, started }
    }

    /// Processes a pack that was just received. `deliveries` includes this delivery.
    pub async fn process(self, deliveries: u32, mut permit: Permit, receive_blocker: ReceiveBlocker) -> Result<()> {
        let context = self.context.clone();
        let handle = &context.handle;
        let env = handle.pool().env();
        let (commit, job) =
            retry_transient(env, || try_join(handle.find_commit(self.pack.id), handle.find_job())).await?;
        let job = context.update_job(job);
        if job.as_ref().is_some_and(|job| self.pack.round < job.round) {
            drop((permit, receive_blocker));
            self.renewer.delete().await;
            return Ok(());
        }
        if let Some(commit) = commit {
            // The worker that committed the pack may have died before it settled the commit.
            drop((permit, receive_blocker));
            return self.settle(&commit, Vec::new()).await;
        }
        let Some(job) = job else { return self.release().await };
        let mut tasks = retry_transient(env, || handle.tasks_of(&self.pack)).await?;
        if is_delivered_too_often(&self.pack, &job, deliveries) {
            drop((permit, receive_blocker));
            let outcomes = isolating_outcomes(&self.pack, tasks, deliveries - 1, self.started);
            return self.commit_without_running(&job, &job.code, outcomes).await;
        }
        if job.paused {
            // Releasing the message would count as a delivery, as if this worker had died.
            drop((permit, receive_blocker));
            let outcome = || if self.pack.is_suspect { Outcome::Suspect } else { Outcome::Unstarted };
            let outcomes = tasks.into_iter().map(|task| (task, outcome())).collect();
            return self.commit_without_running(&job, &job.code, outcomes).await;
        }
        if tasks.iter().any(|task| task.earlier.is_some()) {
            match retry_transient(env, || handle.copy_earlier_outcomes(&job, tasks.clone())).await? {
                Copied::Run(to_run) => tasks = to_run,
                Copied::Commit { code, outcomes } => {
                    drop((permit, receive_blocker));
                    return self.commit_without_running(&job, &code, outcomes).await;
                }
            }
        }
        if tasks.iter().any(|task| job.may_reuse(task)) {
            let read_index = || retry_transient(env, || context.handle_for_tasks.reuse_index(&job));
            context.reuse_index.get_or_try_init(read_index).await?;
        }
        let Some(program) = context.load_program(&job).await else { return self.release().await };
        // A suspect runs alone, unless it is a rank, which cannot finish without the other ranks.
        if self.pack.is_suspect && tasks[0].rank.is_none() {
            drop(permit);
            let exclusive = context.worker.admission.acquire(&job.spec, PermitKind::Exclusive);
            let Some(granted) = context.unless_stopped(exclusive).await else { return self.release().await };
            permit = granted;
        }
        let mut slice = Slice::new(context.clone(), job, program, tasks);
        slice.start(permit, receive_blocker);
        Self { started: env.now(), ..self }.run_and_commit(slice).await
    }

    /// The future is boxed because it is recursive: `settle` calls this for the tasks that are still running.
    fn run_and_commit(self, slice: Slice) -> BoxFuture<'static, Result<()>> {
        let job = slice.job.clone();
        // The slice runs on the tasks' own runtime, so that starting the next task does not wake another thread.
        let running = slice.run(self.pack.clone(), self.renewer.committed_elsewhere.clone());
        let running = AbortOnDropHandle::new(self.context.worker.compute.spawn(running));
        async move {
            let Some((mut slice, end)) = output_or_panic(running.await) else { return Ok(()) };
            match end {
                SliceEnd::CommittedElsewhere => Ok(()),
                SliceEnd::JobEnded if !slice.has_outcomes() => self.release().await,
                SliceEnd::JobEnded | SliceEnd::CommitDue | SliceEnd::Redone => {
                    if end == SliceEnd::Redone && self.context.job().discards(&job.code) {
                        slice.discard_outcomes();
                    }
                    let still_running = slice.split_off_running();
                    self.commit(&job, &job.code, slice.tasks, slice.slot_wait, still_running).await
                }
            }
        }
        .boxed()
    }

    async fn commit_without_running(self, job: &Job, code: &Code, outcomes: Vec<(Task, Outcome)>) -> Result<()> {
        self.commit(job, code, outcomes, Duration::ZERO, Vec::new()).await
    }

    /// Commits `outcomes`, which `code` produced, unless the pack already has a commit. Then settles whichever commit
    /// won.
    async fn commit(
        self,
        job: &Job,
        code: &Code,
        outcomes: Vec<(Task, Outcome)>,
        slot_wait: Duration,
        still_running: Vec<Slice>,
    ) -> Result<()> {
        let JobContext { worker, handle, .. } = &*self.context;
        let env = handle.pool().env();
        let pack_run = PackRun {
            worker: worker.id,
            code: code.clone(),
            started: self.started,
            slot_wait,
            lease: worker.config.lease,
            slots: worker.pool_slots(),
            earlier: retry_transient(env, || handle.earlier_successors(&outcomes)).await?,
        };
        let mut draft = handle.draft(job, &self.pack, &pack_run, outcomes);
        let mut back_off = BackOff::new();
        while let Err(error) = draft.store_tasks().await {
            if !error.is_transient() {
                return Err(error);
            }
            back_off.sleep_after(env, &error).await;
        }
        let commit = draft.into_commit();
        match retry_transient(env, || handle.commit(&commit)).await? {
            None => {
                // Result readers take an open bag's rows directly from its commits.
                if job.spec.is_open_bag {
                    handle.pool().store().notifier.notify();
                }
                self.settle(&commit, still_running).await
            }
            Some(earlier) => {
                drop(still_running);
                self.settle(&earlier, Vec::new()).await
            }
        }
    }

    /// Settles `commit` and deletes the pack's message.
    ///
    /// A commit moves each task that is still running into a new pack, which the committing worker adopts. If that is
    /// this worker, `still_running` has one slice for each of those packs, and they continue under the new leases.
    async fn settle(self, commit: &Commit, still_running: Vec<Slice>) -> Result<()> {
        let Self { context, renewer, .. } = self;
        let handle = &context.handle;
        let Settled { job, mut adopted } = retry_transient(handle.pool().env(), || handle.settle(commit)).await?;
        context.update_job(job);
        if adopted.len() != still_running.len() {
            adopted.clear();
        }
        let mut continued = Vec::new();
        for ((pack, lease), slice) in adopted.into_iter().zip(still_running) {
            let body = pack.to_message();
            continued.push(Self::new(context.clone(), pack, body, lease).run_and_commit(slice));
        }
        let continued = join_all(continued);
        let ((), results) = futures::join!(renewer.delete(), continued);
        results.into_iter().collect()
    }

    /// Returns the pack to the queue without a commit.
    async fn release(self) -> Result<()> {
        self.renewer.release().await;
        Ok(())
    }
}
