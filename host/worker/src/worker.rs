//! A worker's start-up and shutdown.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use taskbag_protocol::{NoticeSender, Pool, WorkerId, WorkerReport};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::config::Config;
use crate::context::WorkerContext;
use crate::jobs::JobWatcher;
use crate::reporting::{initial_report, report_periodically};
use crate::runner::{Compute, Runner};
use crate::schedules::fire_schedules;

/// How long a worker that is shutting down waits for the store, in addition to the tasks' grace period.
const FINAL_COMMITS_TIMEOUT: Duration = Duration::from_secs(15);

/// A member of a pool, which runs the tasks of the jobs in the pool's store.
pub struct Worker {
    context: Arc<WorkerContext>,
    report: WorkerReport,
    jobs: JobWatcher,
    _compute: Compute,
}

impl Worker {
    /// Cancelling `shutdown` makes the worker commit its finished tasks, leave the rest to other workers, and return
    /// from [`run`](Self::run).
    pub fn new(
        pool: Pool,
        config: Config,
        runner: Arc<dyn Runner>,
        compute: Compute,
        shutdown: &CancellationToken,
    ) -> Self {
        let id = WorkerId(pool.env().random());
        let context =
            Arc::new(WorkerContext::new(id, pool, config, runner, compute.handle().clone(), shutdown.child_token()));
        let report = initial_report(&context);
        let jobs = JobWatcher::new(context.clone(), report.clone());
        Self { context, report, jobs, _compute: compute }
    }

    /// Lets the worker send the notices of jobs that have ended.
    pub fn with_notice_sender(mut self, sender: Arc<dyn NoticeSender>) -> Self {
        self.jobs.set_notice_sender(sender);
        self
    }

    pub fn id(&self) -> WorkerId {
        self.context.id
    }

    /// Returns a function that sets how many slots the worker uses, from one up to the configured number.
    pub fn slot_setter(&self) -> impl Fn(usize) + Send + use<> {
        let admission = self.context.admission.clone();
        let max_slots = self.context.config.slots;
        move |slots| admission.set_slots(slots.min(max_slots).max(1))
    }

    /// Serves jobs until the worker shuts down. Dropping the future stops the worker as a crash would.
    pub fn run(self) -> BoxFuture<'static, ()> {
        // A future that is not boxed is compiled into its caller's crate, which may not be optimised.
        Box::pin(self.serve_until_shutdown())
    }

    async fn serve_until_shutdown(mut self) {
        let context = self.context.clone();
        tokio::select! {
            biased;
            () = context.shutdown.cancelled() => {}
            () = report_periodically(&context, self.report.clone()) => {}
            () = fire_schedules(&context.pool), if context.config.only_jobs.is_empty() => {}
            () = self.jobs.watch() => context.shutdown.cancel(),
        }
        let leave_pool = async {
            self.jobs.join_all().await;
            context.pool.leave(context.id).await
        };
        if !matches!(timeout(context.config.grace + FINAL_COMMITS_TIMEOUT, leave_pool).await, Ok(Ok(()))) {
            tracing::warn!(
                "shut down without reaching the store; other workers get any remaining packs when their leases expire"
            );
        }
    }
}
