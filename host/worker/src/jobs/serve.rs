//! Serves one job: handles its messages, records its storage usage, and cleans up when it ends.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use taskbag_protocol::{Error, WorkerId};
use taskbag_storage::Usage;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::feed::feed_periodically;
use super::receive::next_message;
use crate::context::JobContext;
use crate::pack::handle_message;
use crate::panics::{output_or_panic, panic_message, propagating_panics};
use crate::retry::retry_transient;
use crate::stragglers::check_speed_periodically;

const USAGE_INTERVAL: Duration = Duration::from_secs(30);

/// Returns once the job has ended or the worker is shutting down, and every leased pack is settled or released.
pub(super) async fn serve_job(context: Arc<JobContext>) {
    let handle = &context.handle;
    let pool = handle.pool();
    let meter_id = WorkerId(pool.env().random());
    let serving = async {
        tokio::select! {
            biased;
            () = handle_messages(&context) => {}
            () = record_usage_periodically(&context, meter_id) => {}
            () = feed_periodically(&context) => {}
            () = check_speed_periodically(&context) => {}
        }
    };
    if let Err(panic) = AssertUnwindSafe(serving).catch_unwind().await {
        let cause = format!("a worker panicked, which is a bug in taskbag: {}", panic_message(&*panic));
        context.handle_permanent_error(&Error::Invalid(cause)).await;
    }
    record_usage(&context, meter_id).await;
    // Cleaning up comes last, because tasks may write blobs until they are stopped.
    if context.ended.is_cancelled() {
        let cleaned = retry_transient(pool.env(), || handle.clean_up_and_unlist()).await;
        if let Err(error) = pool.skip_damaged(cleaned) {
            tracing::warn!(job = %handle.id(), "could not delete the job's intermediate data: {error}");
        }
    }
}

/// Receives the next pack whenever the previous one has no task left to start.
async fn handle_messages(context: &Arc<JobContext>) {
    let mut handlers = JoinSet::new();
    while let Some((message, permit)) = propagating_panics(&mut handlers, next_message(context)).await {
        let (receive_blocker, unblocked) = oneshot::channel();
        handlers.spawn(handle_message(context.clone(), message, permit, receive_blocker));
        propagating_panics(&mut handlers, unblocked).await.ok();
    }
    while let Some(joined) = handlers.join_next().await {
        output_or_panic(joined);
    }
}

async fn record_usage_periodically(context: &JobContext, meter_id: WorkerId) {
    loop {
        sleep(USAGE_INTERVAL).await;
        record_usage(context, meter_id).await;
    }
}

async fn record_usage(context: &JobContext, meter_id: WorkerId) {
    let usage = context.meter.usage();
    if usage != Usage::default()
        && let Err(error) = context.handle.record_usage(meter_id, usage).await
    {
        tracing::debug!(job = %context.handle.id(), "could not record storage usage: {error}");
    }
}
