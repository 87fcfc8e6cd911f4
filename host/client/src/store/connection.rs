//! Opening a store, and checking or upgrading its format.

use std::path::Path;
use std::sync::Arc;

use taskbag_protocol::{Env, Pool, Upgraded};
use taskbag_sandbox::Sandbox;
use taskbag_storage::{Prices, Settings, Store};
use taskbag_system::fs::is_private;

use super::store_client::{BundledComponent, StoreClient};
use crate::error::{Error, Result};
use crate::files::in_place::with_in_place_inputs;
use crate::users::caller::Caller;

/// An open store, which may still have the format of an older release.
#[derive(Clone)]
pub struct StoreConnection {
    pool: Pool,
    reads_in_place: bool,
}

impl StoreConnection {
    /// `location` is a directory, `postgres://…` or `azure://NAME`.
    pub async fn open(location: &str) -> Result<Self> {
        let store = Store::open_cached(location).await.map_err(taskbag_protocol::Error::from)?;
        // Only a local store that nobody else can write to may name this user's files.
        let reads_in_place = Path::new(location).metadata().is_ok_and(|folder| is_private(&folder));
        let store = if reads_in_place { with_in_place_inputs(store) } else { store };
        Ok(Self { pool: Pool::new(store, Env::system()), reads_in_place })
    }

    /// Creates the store if there is none, and has it keep its blobs at `blobs`. Returns where the blobs are, unless
    /// they are in the store itself.
    pub async fn init(location: &str, blobs: Option<&str>) -> Result<Option<String>> {
        Ok(Store::init(location, blobs, &Settings::from_env()).await.map_err(taskbag_protocol::Error::from)?)
    }

    /// An empty store that lasts as long as this process, for a command that needs none.
    pub fn in_memory() -> Self {
        Self { pool: Pool::new(Store::in_memory(), Env::system()), reads_in_place: false }
    }

    pub async fn needs_upgrade(&self) -> Result<bool> {
        Ok(self.pool.needs_upgrade().await?)
    }

    /// Converts the store to this release's format. Older releases cannot open it afterwards.
    pub async fn upgrade(&self) -> Result<Upgraded> {
        Ok(self.pool.upgrade().await?)
    }

    /// Waits until another process upgrades the store to a format that this release cannot read.
    pub async fn format_changed(&self) -> Error {
        self.pool.format_changed().await.into()
    }

    /// Waits briefly until other processes have been told of this one's changes. Call it before exiting.
    pub async fn flush(&self) {
        self.pool.store().notifier.flush().await;
    }

    /// The store must not [need an upgrade](Self::needs_upgrade).
    pub fn into_client(self, sandbox: Sandbox, bundled: Arc<[BundledComponent]>, prices: Prices) -> StoreClient {
        let Self { pool, reads_in_place } = self;
        StoreClient { pool, sandbox, bundled, prices, reads_in_place, caller: Caller::admin() }
    }
}
