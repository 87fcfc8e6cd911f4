//! What every request handler is given.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Extension;
use axum::extract::FromRequestParts;
use axum::extract::rejection::ExtensionRejection;
use axum::http::StatusCode;
use axum::http::request::Parts;
use taskbag_client::{Caller, JobSummary, StoreClient, Token};
use taskbag_protocol::JobIndex;
use tokio::sync::{Mutex, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::auth::{AllowedHosts, Directory, Tickets};
use crate::base_map::BaseMap;

/// Each upload holds a blob in memory, so further ones wait.
const MAX_CONCURRENT_UPLOADS: usize = 8;

pub struct Config {
    /// The token of the first admin.
    pub token: Token,
    /// The token of the first viewer.
    pub read_token: Option<Token>,
    pub hosts: AllowedHosts,
    /// For a data set with its companions.
    pub max_upload_bytes: u64,
    pub base_map: Option<BaseMap>,
}

/// Clones share everything but the client's caller.
#[derive(Clone)]
pub(crate) struct Server {
    pub client: StoreClient,
    pub config: Arc<Config>,
    pub directory: Arc<Directory>,
    pub tickets: Tickets,
    pub job_index: Arc<JobIndex<JobSummary>>,
    pub uploads: Arc<Semaphore>,
    /// Held while a request runs a sample of tasks. This process has room for one sample beside its slots.
    pub sampling: Arc<Mutex<()>>,
    pub responses: Arc<ResponseCounts>,
    pub stop: CancellationToken,
}

/// The server, with a client that acts for the request's caller. Only a request that has been authorized has one.
pub(crate) struct Shared(pub Arc<Server>);

impl<S: Sync> FromRequestParts<S> for Shared {
    type Rejection = ExtensionRejection;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        Extension::from_request_parts(parts, &()).await.map(|Extension(server)| Self(server))
    }
}

impl Server {
    pub fn new(client: StoreClient, config: Config, stop: CancellationToken) -> Self {
        Self {
            directory: Arc::new(Directory::new(client.pool.clone(), config.token, config.read_token)),
            tickets: Tickets::new(config.token),
            client,
            config: Arc::new(config),
            job_index: Arc::new(JobIndex::new(JobSummary::of)),
            uploads: Arc::new(Semaphore::new(MAX_CONCURRENT_UPLOADS)),
            sampling: Arc::default(),
            responses: Arc::default(),
            stop,
        }
    }

    pub fn acting_for(&self, caller: Caller) -> Self {
        let mut server = self.clone();
        server.client.caller = caller;
        server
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
