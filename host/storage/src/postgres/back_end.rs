use std::sync::Arc;

use tokio::sync::OnceCell;

use super::database::Database;
use crate::{Blobs, Settings};

/// An open PostgreSQL store. The modules named after the storage traits implement them for it.
pub(super) struct Postgres {
    pub database: Arc<Database>,
    pub settings: Settings,
    /// Empty until the store has recorded where its blobs are.
    pub blobs: OnceCell<Arc<dyn Blobs>>,
}
