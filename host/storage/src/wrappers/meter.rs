//! Counting requests and bytes, and pricing them.

use std::ops::AddAssign;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::blobs::BLOCK_BYTES;
use crate::wrappers::intercept::{Call, Interceptor, Op, Reply, Service};
use crate::{Error, Result, Store};

/// Requests by the class that Azure bills them in, and the bytes that they carried.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Usage {
    pub queue_requests: u64,
    pub table_requests: u64,
    pub blob_reads: u64,
    /// Writes, listings and deletions.
    pub blob_writes: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
}

impl Usage {
    pub fn requests(&self) -> u64 {
        self.queue_requests + self.table_requests + self.blob_reads + self.blob_writes
    }

    fn of_request(call: Call<'_>) -> Self {
        let mut usage = Self { bytes_written: call.bytes_sent as u64, ..Self::default() };
        match call.op.service() {
            Service::Queues => usage.queue_requests = 1,
            Service::Table => usage.table_requests = 1,
            Service::Blobs if call.op == Op::GetBlob => usage.blob_reads = 1,
            // A large blob goes up in blocks, and one more request commits them.
            Service::Blobs if call.bytes_sent > BLOCK_BYTES => usage.blob_writes = blocks(call.bytes_sent) + 1,
            Service::Blobs => usage.blob_writes = 1,
        }
        usage
    }

    fn of_reply(op: Op, bytes: usize) -> Self {
        // After a large blob's first block, one request learns its size and the others fetch the rest.
        let further = if op == Op::GetBlob && bytes > BLOCK_BYTES { blocks(bytes) } else { 0 };
        Self { blob_reads: further, bytes_read: bytes as u64, ..Self::default() }
    }
}

fn blocks(bytes: usize) -> u64 {
    bytes.div_ceil(BLOCK_BYTES) as u64
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.queue_requests += other.queue_requests;
        self.table_requests += other.table_requests;
        self.blob_reads += other.blob_reads;
        self.blob_writes += other.blob_writes;
        self.bytes_read += other.bytes_read;
        self.bytes_written += other.bytes_written;
    }
}

/// The running total of a store made by [`Store::metered`]. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct Meter(Arc<Counts>);

#[derive(Debug, Default)]
struct Counts {
    usage: Mutex<Usage>,
    /// Each call holds a clone until it ends or is dropped.
    in_progress: Arc<()>,
}

impl Meter {
    pub fn usage(&self) -> Usage {
        *self.0.usage.lock()
    }

    pub fn has_calls_in_progress(&self) -> bool {
        Arc::strong_count(&self.0.in_progress) > 1
    }
}

impl Interceptor for Meter {
    async fn around<T: Reply, F: Future<Output = Result<T>> + Send>(
        &self,
        call: Call<'_>,
        run: impl Fn() -> F + Send + Sync,
    ) -> Result<T> {
        let _in_progress = self.0.in_progress.clone();
        *self.0.usage.lock() += Usage::of_request(call);
        let reply = run().await?;
        *self.0.usage.lock() += Usage::of_reply(call.op, reply.bytes());
        Ok(reply)
    }
}

impl Store {
    /// The same store, and a meter of the calls made through this view of it.
    ///
    /// A call counts as one request, or as its blocks if it moves a large blob. The meter does not see a back end's
    /// retries, nor the further requests of a long listing or of deleting by prefix.
    pub fn metered(&self) -> (Store, Meter) {
        let meter = Meter::default();
        (self.intercepted(meter.clone()), meter)
    }
}

/// US dollars for 10,000 requests of each class, and for a gigabyte moved.
///
/// The defaults are for Azure's general-purpose v2 accounts (hot, locally redundant), used from their own region.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prices {
    pub queue_requests_per_10k: f64,
    pub table_requests_per_10k: f64,
    pub blob_reads_per_10k: f64,
    pub blob_writes_per_10k: f64,
    pub read_per_gb: f64,
    pub written_per_gb: f64,
}

impl Default for Prices {
    fn default() -> Self {
        Self {
            queue_requests_per_10k: 0.004,
            table_requests_per_10k: 0.00036,
            blob_reads_per_10k: 0.0044,
            blob_writes_per_10k: 0.055,
            read_per_gb: 0.0,
            written_per_gb: 0.0,
        }
    }
}

impl Prices {
    /// The defaults, with those replaced that the JSON object in the file names.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::read(path).map_err(|why| Error::Refused(format!("cannot use the prices in {}: {why}", path.display())))
    }

    fn read(path: &Path) -> std::io::Result<Self> {
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(std::fs::File::open(path)?);
        let prices: Self = serde_json::from_reader(text)?;
        if prices.charges(&Usage::default()).iter().any(|&(price, _)| price < 0.0) {
            return Err(std::io::Error::other("a price cannot be negative"));
        }
        Ok(prices)
    }

    /// What `usage` costs, in US dollars.
    pub fn cost(&self, usage: &Usage) -> f64 {
        self.charges(usage).iter().map(|(price, units)| price * units).sum()
    }

    /// Each price, with how many of its units were used.
    fn charges(&self, usage: &Usage) -> [(f64, f64); 6] {
        [
            (self.queue_requests_per_10k, usage.queue_requests as f64 / 1e4),
            (self.table_requests_per_10k, usage.table_requests as f64 / 1e4),
            (self.blob_reads_per_10k, usage.blob_reads as f64 / 1e4),
            (self.blob_writes_per_10k, usage.blob_writes as f64 / 1e4),
            (self.read_per_gb, usage.bytes_read as f64 / 1e9),
            (self.written_per_gb, usage.bytes_written as f64 / 1e9),
        ]
    }
}
