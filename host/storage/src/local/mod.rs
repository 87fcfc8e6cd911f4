//! A store in a directory, shared by the processes of one machine: queues and rows in SQLite, blobs as files.

mod back_end;
mod blob_files;
mod blobs;
mod database;
mod directory;
mod error;
mod format;
mod free_space;
mod locking;
mod notifier;
mod queues;
mod table;

use std::path::PathBuf;

use self::back_end::Local;
use self::blob_files::BlobFiles;
use self::database::Database;
use self::error::{blocking, io_failure};
pub use self::locking::with_locks_released;
use crate::{Result, Store};

pub(crate) async fn open(root: PathBuf) -> Result<Store> {
    blocking(move || {
        let (database, files, notifier) = directory::open_exclusively(&root, || {
            let database = Database::open(&root)?;
            let files = BlobFiles::open(&root).map_err(|error| io_failure(&root, error))?;
            Ok((database, files, notifier::open(&root).map_err(|error| io_failure(&root, error))?))
        })?;
        Ok(Store::from_back_end(Local { root, database, files }, notifier, false))
    })
    .await
}
