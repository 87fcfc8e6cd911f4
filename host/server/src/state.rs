//! What every request handler is given.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::http::StatusCode;
use taskbag_client::{JobSummary, StoreClient};
use taskbag_protocol::JobIndex;
use tokio::sync::{Mutex, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::access::Access;
use crate::base_map::BaseMap;

/// Each upload holds a blob in memory, so further ones wait.
const MAX_CONCURRENT_UPLOADS: usize = 8;

pub struct Config {
    pub access: Access,
    /// For a data set with its companions.
    pub max_upload_bytes: u64,
    pub base_map: Option<BaseMap>,
}

pub(crate) struct Server {
    pub client: StoreClient,
    pub config: Config,
    pub job_index: JobIndex<JobSummary>,
    pub uploads: Semaphore,
    /// Held while a request runs a sample of tasks. This process has room for one sample beside its slots.
    pub sampling: Arc<Mutex<()>>,
    pub responses: ResponseCounts,
    pub stop: CancellationToken,
}

pub(crate) type Shared = axum::extract::State<Arc<Server>>;

impl Server {
    pub fn new(client: StoreClient, config: Config, stop: CancellationToken) -> Self {
        let uploads = Semaphore::new(MAX_CONCURRENT_UPLOADS);
        let job_index = JobIndex::new(JobSummary::of);
        Self {
            client,
            config,
            job_index,
            uploads,
            sampling: Arc::default(),
            responses: ResponseCounts::default(),
            stop,
        }
    }
}

/// How many responses had each class of status, from 1xx to 5xx.
#[derive(Default)]
pub(crate) struct ResponseCounts([AtomicU64; 5]);

impl ResponseCounts {
    pub fn count(&self, status: StatusCode) {
        if let Some(count) = self.0.get(usize::from(status.as_u16() / 100) - 1) {
            count.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Each class's first digit, and its count.
    pub fn by_class(&self) -> impl Iterator<Item = (u8, u64)> {
        (1..).zip(self.0.iter().map(|count| count.load(Ordering::Relaxed)))
    }
}
