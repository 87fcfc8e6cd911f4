use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::wrappers::intercept::{Call, Interceptor, Reply, Service};
use crate::{Properties, Result, Store};

/// How fast a simulated store is. A call past a rate waits its turn, as it would behind a back end's retries.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StoreSpeed {
    /// The round trip of a call that does not have to wait.
    pub latency: Duration,
    /// Calls a second to the whole store.
    pub account_rate: f64,
    /// Calls a second to one queue or partition. A call counts once for each KiB that it moves.
    pub partition_rate: f64,
    /// Calls a second to one blob.
    pub blob_rate: f64,
    /// Bytes a second that one call moves.
    pub bandwidth: f64,
}

impl StoreSpeed {
    /// Azure's published rates for a standard account. The latency and the bandwidth are assumptions.
    pub const AZURE: Self = Self {
        latency: Duration::from_millis(10),
        account_rate: 20_000.0,
        partition_rate: 2_000.0,
        blob_rate: 500.0,
        bandwidth: 60e6,
    };
}

impl Store {
    /// The same store at the given speed, and billed. All who use the result share its rates.
    pub fn with_speed(&self, speed: StoreSpeed) -> Store {
        let properties = Properties { billed: true, ..self.properties };
        Store { properties, ..self.intercepted(SpeedLimiter { speed, free_at: Mutex::default() }) }
    }
}

struct SpeedLimiter {
    speed: StoreSpeed,
    /// When each resource is next free.
    free_at: Mutex<HashMap<Resource, Instant>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Resource {
    Account,
    Target(Service, String),
}

impl SpeedLimiter {
    /// Takes `seconds` of the resource's time, and says when they start.
    fn reserve(&self, resource: Resource, seconds: f64) -> Instant {
        let (mut free_at, now) = (self.free_at.lock(), Instant::now());
        if free_at.len() == free_at.capacity() {
            free_at.retain(|_, free| *free > now);
        }
        let free = free_at.entry(resource).or_insert(now);
        let start = now.max(*free);
        *free = start + Duration::from_secs_f64(seconds);
        start
    }

    /// How long a call that moves `bytes` occupies its queue, partition or blob.
    fn seconds(&self, service: Service, bytes: usize) -> f64 {
        match service {
            Service::Blobs => 1.0 / self.speed.blob_rate,
            Service::Queues | Service::Table => bytes.div_ceil(1024).max(1) as f64 / self.speed.partition_rate,
        }
    }

    fn one_way(&self, bytes: usize) -> Duration {
        self.speed.latency / 2 + Duration::from_secs_f64(bytes as f64 / self.speed.bandwidth)
    }
}

impl Interceptor for SpeedLimiter {
    async fn around<T: Reply, F: Future<Output = Result<T>> + Send>(
        &self,
        call: Call<'_>,
        run: impl Fn() -> F + Send + Sync,
    ) -> Result<T> {
        let service = call.op.service();
        let target = || Resource::Target(service, call.target.to_owned());
        let reserved = self.seconds(service, call.bytes_sent);
        sleep_until(self.reserve(target(), reserved)).await;
        sleep_until(self.reserve(Resource::Account, 1.0 / self.speed.account_rate) + self.one_way(call.bytes_sent))
            .await;
        let reply = run().await;
        let received = reply.as_ref().map_or(0, T::bytes);
        // The size of a reply is known only now, so it delays the calls that follow.
        self.reserve(target(), self.seconds(service, call.bytes_sent + received) - reserved);
        tokio::time::sleep(self.one_way(received)).await;
        reply
    }
}
