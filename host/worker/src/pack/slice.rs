//! Runs a pack's tasks until it is time to commit.

use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures::StreamExt;
use futures::future::OptionFuture;
use futures::stream::FuturesUnordered;
use taskbag_protocol::{Ended, Failure, Job, Outcome, Pack, RunningTask, Task, TaskLog};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::started_task::StartedTask;
use crate::admission::Permit;
use crate::context::JobContext;
use crate::runner::Program;
use crate::stragglers::{LongRun, watch_long_runs};

/// A task is asked to checkpoint after running this long, which bounds the work that a crash loses.
const CHECKPOINT_AFTER: Duration = Duration::from_secs(30);
/// Time spent waiting for a slot does not count towards a slice. After this much of it the slice ends anyway, so that
/// other workers can take the remaining tasks.
const MAX_SLOT_WAIT: Duration = Duration::from_secs(30);
/// A slice ends early once its results and logs take this much memory.
const MAX_HELD_BYTES: usize = 32 << 20;

/// The worker does not receive the job's next pack until this is dropped, which happens once the current pack has no
/// task left to start.
pub(crate) type ReceiveBlocker = oneshot::Sender<()>;

/// Why a slice ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SliceEnd {
    CommitDue,
    JobEnded,
    /// A redo has begun another round, or has discarded the slice's code.
    Redone,
    /// Another worker has committed the pack.
    CommittedElsewhere,
}

/// The tasks of one pack, and their outcomes so far.
pub(super) struct Slice {
    context: Arc<JobContext>,
    /// The job's record as it was when `program` was loaded.
    pub job: Arc<Job>,
    program: Arc<dyn Program>,
    pub tasks: Vec<(Task, Outcome)>,
    /// The index of the first task that has not started.
    next: usize,
    running: FuturesUnordered<StartedTask>,
    held_bytes: usize,
    /// How long no task ran because other jobs had the slots.
    pub slot_wait: Duration,
    receive_blocker: Option<ReceiveBlocker>,
}

impl Slice {
    /// `tasks` must not be empty.
    pub fn new(context: Arc<JobContext>, job: Arc<Job>, program: Arc<dyn Program>, tasks: Vec<Task>) -> Self {
        let tasks = tasks.into_iter().map(|task| (task, Outcome::Unstarted)).collect();
        Self {
            context,
            job,
            program,
            tasks,
            next: 0,
            running: FuturesUnordered::new(),
            held_bytes: 0,
            slot_wait: Duration::ZERO,
            receive_blocker: None,
        }
    }

    /// Starts the first task.
    pub fn start(&mut self, permit: Permit, receive_blocker: ReceiveBlocker) {
        self.receive_blocker = Some(receive_blocker);
        self.start_next(permit);
    }

    /// Moves each task that is still running into a slice of its own, and returns those in task order.
    pub fn split_off_running(&mut self) -> Vec<Self> {
        let mut runs: Vec<_> = std::mem::take(&mut self.running).into_iter().collect();
        runs.sort_by_key(|run| run.index);
        let mut slices = Vec::new();
        for mut run in runs {
            let task = self.tasks[run.index].0.clone();
            let mut slice = Self::new(self.context.clone(), self.job.clone(), self.program.clone(), vec![task]);
            slice.next = 1;
            slice.tasks[0].1 = Outcome::Running;
            run.index = 0;
            slice.running.push(run);
            slices.push(slice);
        }
        slices
    }

    /// Forgets the outcomes so far. No task may be running.
    pub fn discard_outcomes(&mut self) {
        self.tasks.iter_mut().for_each(|(_, outcome)| *outcome = Outcome::Unstarted);
        self.next = 0;
    }

    /// Returns whether any task has ended.
    pub fn has_outcomes(&self) -> bool {
        self.next > self.running.len()
    }

    /// Runs tasks until the slice ends. After an ordinary end, some tasks may still be running.
    pub async fn run(mut self, pack: Pack, committed_elsewhere: CancellationToken) -> (Self, SliceEnd) {
        let end = self.run_until_end(&pack, &committed_elsewhere).await;
        self.receive_blocker = None;
        if end != SliceEnd::CommitDue || self.context.worker.shutdown.is_cancelled() {
            self.stop_running(end).await;
        }
        (self, end)
    }

    async fn run_until_end(&mut self, pack: &Pack, committed_elsewhere: &CancellationToken) -> SliceEnd {
        let context = self.context.clone();
        let job = self.job.clone();
        let mut interrupted = pin!(interrupted(&context, &job, committed_elsewhere));
        let mut superseded = pin!(context.superseded(&job));
        let mut slice_timer = pin!(sleep(pack.slice));
        let mut next_permit = None;
        let mut is_overdue = false;
        let mut straggler_watch = None;
        while !self.running.is_empty() || self.has_unstarted() {
            if self.has_unstarted() && next_permit.is_none() {
                next_permit = Some(context.worker.admission.acquire_next(&job.spec, &context.reservation));
            }
            // The slice's timer is paused while no task runs.
            let paused_at = self.running.is_empty().then(Instant::now).filter(|now| *now < slice_timer.deadline());
            let slot_wait_deadline = paused_at.map(|since| since + MAX_SLOT_WAIT.saturating_sub(self.slot_wait));
            tokio::select! {
                biased;
                Some((index, ended)) = self.running.next() => {
                    if self.record_outcome(index, ended) {
                        break;
                    }
                }
                end = &mut interrupted => return end,
                () = &mut superseded, if self.has_unstarted() => break,
                () = &mut slice_timer, if paused_at.is_none() => {
                    slice_timer.as_mut().reset(Instant::now() + pack.slice);
                    self.checkpoint_and_report_long_runs();
                    // Commit now if other workers could take unstarted tasks. Finished tasks can wait one more slice.
                    if self.has_unstarted() || (is_overdue && self.has_outcomes()) {
                        break;
                    }
                    is_overdue = true;
                    straggler_watch.get_or_insert_with(|| self.spawn_straggler_watch(pack, committed_elsewhere));
                }
                Some(permit) = OptionFuture::from(next_permit.as_mut()) => {
                    next_permit = None;
                    if let Some(wait) = paused_at.map(|since| since.elapsed()) {
                        self.slot_wait += wait;
                        let deadline = slice_timer.deadline() + wait;
                        slice_timer.as_mut().reset(deadline);
                    }
                    self.start_next(permit);
                }
                Some(()) = OptionFuture::from(slot_wait_deadline.map(sleep_until)) => {
                    self.slot_wait = MAX_SLOT_WAIT;
                    break;
                }
            }
        }
        SliceEnd::CommitDue
    }

    /// Stops the running tasks and marks them as unstarted. If a commit is due, the worker is shutting down, and they
    /// first get the grace period to finish or checkpoint.
    async fn stop_running(&mut self, end: SliceEnd) {
        if end == SliceEnd::CommitDue {
            self.running.iter().for_each(|run| run.signals.ask_for_checkpoint());
            let mut grace = pin!(sleep(self.context.worker.config.grace));
            while let Some((index, ended)) = self.running.by_ref().take_until(&mut grace).next().await {
                self.record_outcome(index, ended);
            }
        }
        for run in std::mem::take(&mut self.running) {
            self.tasks[run.index].1 = Outcome::Unstarted;
            self.next -= 1;
        }
    }

    fn spawn_straggler_watch(&self, pack: &Pack, committed_elsewhere: &CancellationToken) -> AbortOnDropHandle<()> {
        let mut runs = Vec::new();
        for run in &self.running {
            let task = &self.tasks[run.index].0;
            // A rank runs at the speed of its world, and a join's time depends on the results that it reads, so neither
            // has an expected time.
            if !pack.is_suspect && task.rank.is_none() && task.awaited.is_none() {
                runs.push(LongRun {
                    phase: task.phase.clone(),
                    cost: task.cost.into(),
                    started: run.started,
                    signals: run.signals.clone(),
                });
            }
        }
        let watching = watch_long_runs(self.context.clone(), pack.clone(), runs, committed_elsewhere.clone());
        AbortOnDropHandle::new(tokio::spawn(watching))
    }

    fn has_unstarted(&self) -> bool {
        self.next < self.tasks.len()
    }

    fn start_next(&mut self, permit: Permit) {
        let index = self.next;
        let (task, outcome) = &mut self.tasks[index];
        let run =
            StartedTask::spawn(self.context.clone(), &self.job, self.program.clone(), task.clone(), index, permit);
        *outcome = Outcome::Running;
        self.running.push(run);
        self.next += 1;
        if !self.has_unstarted() {
            self.receive_blocker = None;
        }
    }

    /// Returns whether the slice should end now, because the job will fail or the results take too much memory.
    fn record_outcome(&mut self, index: usize, ended: Result<Ended, Failure>) -> bool {
        let ended = ended.unwrap_or_else(|failure| Ended {
            result: Err(failure),
            journal: TaskLog::default(),
            at: self.context.handle.pool().env().now(),
            wall: Duration::ZERO,
            busy: Duration::ZERO,
        });
        let spec = &self.job.spec;
        let (task, outcome) = &mut self.tasks[index];
        self.held_bytes += ended.journal.log.iter().map(String::len).sum::<usize>();
        let is_final_failure = match &ended.result {
            Ok(effects) => {
                self.held_bytes += effects.weight;
                if task.rank.is_none() && !effects.is_reused() {
                    self.context.timings.record(task, ended.wall);
                }
                false
            }
            Err(failure) => {
                tracing::debug!(job = %self.job.id, task = %task.id, "a run failed: {failure}");
                failure.is_last(task, &spec.limits)
            }
        };
        *outcome = Outcome::Ended(Box::new(ended));
        (is_final_failure && !spec.is_open_bag) || self.held_bytes > MAX_HELD_BYTES
    }

    /// Lists the running tasks in the worker's reports, and asks those older than `CHECKPOINT_AFTER` to checkpoint.
    fn checkpoint_and_report_long_runs(&mut self) {
        for run in &mut self.running {
            if run.started.elapsed() >= CHECKPOINT_AFTER {
                run.signals.ask_for_checkpoint();
            }
            if !run.is_reported {
                run.is_reported = true;
                let task = &self.tasks[run.index].0;
                let now = SystemTime::from(self.context.handle.pool().env().now());
                let reported = RunningTask {
                    job: self.job.id,
                    task: task.id,
                    phase: task.phase.to_string(),
                    started: (now - run.started.elapsed()).into(),
                    progress: 0.0,
                };
                self.context.worker.long_tasks.add(reported, &run.signals);
            }
        }
    }
}

/// Waits for an outside event that ends a slice early.
async fn interrupted(context: &JobContext, job: &Job, committed_elsewhere: &CancellationToken) -> SliceEnd {
    tokio::select! {
        biased;
        () = context.ended.cancelled() => SliceEnd::JobEnded,
        () = committed_elsewhere.cancelled() => SliceEnd::CommittedElsewhere,
        () = context.redone(job) => SliceEnd::Redone,
        () = context.worker.shutdown.cancelled() => SliceEnd::CommitDue,
    }
}
