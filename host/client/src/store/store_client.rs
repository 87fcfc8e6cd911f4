//! The state of a client that works directly on a store.

use std::sync::Arc;

use taskbag_protocol::{Digest, JobId, Pool};
use taskbag_sandbox::Sandbox;
use taskbag_storage::Prices;

use crate::error::Result;
use crate::users::caller::Caller;

/// A component that ships with the program. It is registered in a store the first time that it is needed there.
#[derive(Clone, Copy)]
pub struct BundledComponent {
    pub name: &'static str,
    pub wasm: &'static [u8],
    pub digest: Digest,
}

/// A [`Client`](crate::Client) that reads and writes the store itself. Clones share the pool and the sandbox.
///
/// Its fields and its own methods are for code that runs beside the store: workers, the server, replay and prediction.
#[derive(Clone)]
pub struct StoreClient {
    pub pool: Pool,
    pub sandbox: Sandbox,
    pub bundled: Arc<[BundledComponent]>,
    pub prices: Prices,
    /// Whether the store can serve input files from where they are.
    pub reads_in_place: bool,
    /// It limits what is listed, and the names and grants that a request may use. Whoever passes a job's id, or uses
    /// `pool`, must have checked that the caller may.
    pub caller: Caller,
}

impl StoreClient {
    /// Deletes an ended job's intermediate data, unless a worker has already done so.
    pub async fn finish_cleanup(&self, job: JobId) -> Result<()> {
        self.pool.job_handle(job).clean_up_if_listed().await?;
        Ok(())
    }
}
