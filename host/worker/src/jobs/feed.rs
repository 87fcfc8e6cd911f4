//! Keeps adding items to an open bag that takes them from another.

use std::time::Duration;

use taskbag_protocol::Feeder;
use tokio::time::sleep;

use crate::context::JobContext;

const INTERVAL_FREE: Duration = Duration::from_millis(200);
const INTERVAL_BILLED: Duration = Duration::from_secs(3);

/// Never returns. It does nothing for any other job.
pub(super) async fn feed_periodically(context: &JobContext) {
    let pool = context.handle.pool();
    let interval = if pool.store().properties.billed { INTERVAL_BILLED } else { INTERVAL_FREE };
    let mut feeder = Feeder::new(context.handle.clone(), context.worker.config.lease);
    while context.job().is_being_fed() {
        if let Err(error) = feeder.feed(&context.job()).await {
            tracing::debug!(job = %context.handle.id(), "could not add the results of another bag: {error}");
        }
        sleep(pool.env().jitter(interval)).await;
    }
    std::future::pending().await
}
