//! Counts the round trips to the store that a task waits for.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use async_trait::async_trait;
use bytes::Bytes;
use taskbag_storage::{BlobInfo, Blobs, Result, Store};

/// The length of the longest chain of blob calls, each begun after the one before it had ended.
#[derive(Clone, Default)]
pub(super) struct RoundTrips(Arc<AtomicU64>);

struct CountedBlobs {
    blobs: Arc<dyn Blobs>,
    round_trips: RoundTrips,
}

impl RoundTrips {
    /// Returns a view of `store` whose blob reads and writes are counted.
    pub fn count_in(&self, store: Store) -> Store {
        Store { blobs: Arc::new(CountedBlobs { blobs: store.blobs.clone(), round_trips: self.clone() }), ..store }
    }

    pub fn total(&self) -> u64 {
        self.0.load(Relaxed)
    }

    async fn count<T>(&self, call: impl Future<Output = T>) -> T {
        let earlier = self.total();
        // A local store may answer at once. This lets the calls that are made together all begin first.
        tokio::task::yield_now().await;
        let reply = call.await;
        self.0.fetch_max(earlier + 1, Relaxed);
        reply
    }
}

#[async_trait]
impl Blobs for CountedBlobs {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        self.round_trips.count(self.blobs.put(name, bytes)).await
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        self.round_trips.count(self.blobs.get(name)).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        self.round_trips.count(self.blobs.get_range(name, range)).await
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.blobs.delete(name).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<BlobInfo>> {
        self.blobs.list(prefix).await
    }
}

#[cfg(test)]
mod tests {
    use futures::{StreamExt, stream};
    use taskbag_storage::simulation::StoreSpeed;

    use super::*;
    use crate::in_virtual_time;

    #[test]
    fn calls_that_are_made_together_count_once() {
        let counts = [1, 10].map(|at_once| {
            let round_trips = RoundTrips::default();
            in_virtual_time(async {
                let store = round_trips.count_in(Store::in_memory().with_speed(StoreSpeed::AZURE));
                let calls = stream::iter(0..10).map(|_| store.blobs.put("name", Bytes::new()));
                calls.buffered(at_once).for_each(async |put| put.unwrap()).await;
            });
            round_trips.total()
        });
        assert_eq!(counts, [10, 1]);
    }
}
