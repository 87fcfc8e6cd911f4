//! Running the tasks of a command's own jobs in its process, while it waits for them.

use std::time::Duration;

use anyhow::{Result, bail};
use futures::future::join_all;
use taskbag_client::JobId;
use tokio_util::sync::CancellationToken;

use crate::args::Slots;
use crate::pool_client::PoolClient;
use crate::process::signals;

/// How long running tasks get to finish after Ctrl-C. It is short because the user is waiting.
const GRACE: Duration = Duration::from_millis(500);

/// Awaits `waiting` while `slots`, if there are any, serve `jobs`. Returns `None` if the user interrupts it.
pub async fn while_serving<T>(
    client: &PoolClient,
    mut slots: Slots,
    jobs: &[JobId],
    waiting: impl Future<Output = Result<T>>,
) -> Result<Option<T>> {
    let interrupted = signals::stop_requested()?;
    if slots.config.slots == 0 || jobs.is_empty() {
        return interrupted.run_until_cancelled(waiting).await.transpose();
    }
    let client = client.store("--workers")?;
    slots.config.only_jobs = jobs.into();
    slots.config.grace = GRACE;
    let (stop_worker, panicked) = (CancellationToken::new(), CancellationToken::new());
    let worker = tokio::spawn(signal_panic(slots.into_worker(client, &stop_worker)?.run(), panicked.clone()));
    let waiting = async {
        // Awaiting the worker, below, returns the panic's message.
        let Some(outcome) = panicked.run_until_cancelled(waiting).await else {
            bail!("the worker in this process stopped");
        };
        outcome
    };
    let outcome = interrupted.run_until_cancelled(waiting).await;
    stop_worker.cancel();
    worker.await?;
    // If either of these fails, the next worker finishes it.
    interrupted.run_until_cancelled(join_all(jobs.iter().map(|job| client.attempt_notice(*job)))).await;
    join_all(jobs.iter().map(|job| client.finish_cleanup(*job))).await;
    outcome.transpose()
}

async fn signal_panic(work: impl Future<Output = ()>, panicked: CancellationToken) {
    let guard = panicked.drop_guard();
    work.await;
    guard.disarm();
}
