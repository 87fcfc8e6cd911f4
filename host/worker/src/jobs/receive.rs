//! Polls a job's queue for its next message.

use std::time::Duration;

use taskbag_storage::Message;
use tokio::time::{Instant, sleep};

use crate::admission::Permit;
use crate::context::JobContext;
use crate::retry::sleep_or_notified;
use crate::stragglers::receive_delay;

/// The notifier does not fire when a message's delay or lease expires, so an empty queue is still polled.
const MAX_POLL_INTERVAL_FREE: Duration = Duration::from_millis(250);
const MAX_POLL_INTERVAL_BILLED: Duration = Duration::from_secs(4);
/// The interval is the time spent idle divided by this, so polling lengthens a gap between phases by at most a tenth.
const IDLE_TIME_DIVISOR: u32 = 10;
/// Each slot in the pool adds this to the minimum interval, which keeps the pool under a queue's limit of 2,000
/// requests a second.
const POLL_INTERVAL_PER_SLOT: Duration = Duration::from_millis(1);
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Waits for a message and a permit for its first task. Returns `None` if the job ends or the worker shuts down.
pub(super) async fn next_message(context: &JobContext) -> Option<(Message, Permit)> {
    let JobContext { worker, handle, .. } = context;
    let store = handle.pool().store();
    let mut idle_since = None;
    loop {
        // The code is loaded first, so that a worker which cannot run it never receives the job's messages.
        let mut job_changes = context.job_changes();
        let job = context.job();
        if job.paused || context.unless_stopped(context.load_program(&job)).await?.is_none() {
            context.unless_stopped(job_changes.changed()).await?.ok()?;
            continue;
        }
        let acquire = || context.unless_stopped(worker.admission.acquire_next(&job.spec, &context.reservation));
        let mut permit = acquire().await?;
        if let Some(delay) = receive_delay(context) {
            drop(permit);
            context.unless_stopped(sleep(delay)).await?;
            permit = acquire().await?;
        }
        let mut notifications = store.notifier.subscribe();
        match store.queues.receive(&handle.queue(), 1, worker.config.lease).await.map(|mut messages| messages.pop()) {
            Ok(Some(message)) => return Some((message, permit)),
            Ok(None) => {}
            Err(error) => tracing::debug!(job = %job.id, "could not receive a message: {error}"),
        }
        drop(permit);
        let idle_time = idle_since.get_or_insert_with(Instant::now).elapsed();
        let pause = handle.pool().env().jitter(poll_interval(context, idle_time));
        context.unless_stopped(sleep_or_notified(&mut notifications, pause)).await?;
    }
}

fn poll_interval(context: &JobContext, idle_time: Duration) -> Duration {
    let is_billed = context.handle.pool().store().properties.billed;
    let max = if is_billed { MAX_POLL_INTERVAL_BILLED } else { MAX_POLL_INTERVAL_FREE };
    let min = MIN_POLL_INTERVAL.max(POLL_INTERVAL_PER_SLOT * context.worker.pool_slots() as u32);
    // Not `clamp`, because `min` exceeds `max` in a large pool.
    (idle_time / IDLE_TIME_DIVISOR).max(min).min(max).min(context.worker.config.heartbeat())
}
