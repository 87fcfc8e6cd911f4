//! A command's connection to a pool, for the commands that do more when they have the store itself.

use std::ops::Deref;

use anyhow::Result;
use taskbag_client::{Client, ServerClient, StoreClient, usage_error};

pub enum PoolClient {
    Store(StoreClient),
    Server(ServerClient),
}

impl PoolClient {
    /// `what` is the feature that runs tasks in this process.
    pub fn store(&self, what: &str) -> Result<&StoreClient> {
        match self {
            Self::Store(client) => Ok(client),
            Self::Server(_) => {
                usage_error!("{what} needs the store itself, and not a server: leave it out, or give --store")
            }
        }
    }
}

impl Deref for PoolClient {
    type Target = dyn Client;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Store(client) => client,
            Self::Server(client) => client,
        }
    }
}
