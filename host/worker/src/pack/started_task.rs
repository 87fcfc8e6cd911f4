//! One run of a task, spawned on the compute threads.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::FutureExt;
use taskbag_protocol::{Ended, Failure, Job, Signals, Task, TaskRun};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::admission::{Permit, SlotTracked};
use crate::context::JobContext;
use crate::runner::Program;
use crate::stragglers::let_others_receive_first;

/// A future that resolves to the task's index and the result of its run. Dropping it stops the task.
pub(super) struct StartedTask {
    /// The task's position in its slice.
    pub index: usize,
    pub started: Instant,
    pub signals: Arc<Signals>,
    /// Whether the worker's reports list it as a long-running task.
    pub is_reported: bool,
    ended: AbortOnDropHandle<Ended>,
}

impl StartedTask {
    pub fn spawn(
        context: Arc<JobContext>,
        job: &Job,
        program: Arc<dyn Program>,
        task: Task,
        index: usize,
        permit: Permit,
    ) -> Self {
        let may_reuse = job.may_reuse(&task);
        let run = TaskRun::new(context.handle_for_tasks.clone(), job.spec.clone(), task);
        let signals = run.signals();
        let started = Instant::now();
        let worker = context.worker.clone();
        let ended = worker.compute.spawn(async move {
            let running = Box::pin(reuse_or_run(&context, &*program, run, may_reuse));
            let ((run, result), busy) = SlotTracked::new(permit, running).await;
            let was_asked_to_move = run.signals().was_asked_to_move();
            let (effects, log) = run.into_parts();
            if was_asked_to_move && effects.checkpoint.is_some() {
                let_others_receive_first(&context);
            }
            let at = context.handle.pool().env().now();
            Ended { result: result.map(|()| effects), journal: log, at, wall: started.elapsed(), busy }
        });
        Self { index, started, signals, is_reported: false, ended: AbortOnDropHandle::new(ended) }
    }
}

async fn reuse_or_run(
    context: &JobContext,
    program: &dyn Program,
    mut run: TaskRun,
    may_reuse: bool,
) -> (TaskRun, Result<(), Failure>) {
    if let Some(index) = context.reuse_index.get().filter(|_| may_reuse) {
        match run.reuse(index).await {
            Ok(false) => {}
            reused => return (run, reused.map(drop)),
        }
    }
    run.drive(context.worker.config.lease, |run| program.run(run)).await
}

impl Future for StartedTask {
    type Output = (usize, Result<Ended, Failure>);

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let to_failure = |cause| Failure::Transient(format!("the worker failed while running the task: {cause}"));
        self.ended.poll_unpin(context).map(|ended| (self.index, ended.map_err(to_failure)))
    }
}
