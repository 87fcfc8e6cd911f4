//! Queues, blobs and tables: the only things that the workers and clients of a pool share.
//!
//! The traits promise only what Azure Storage does. Any call that fails with [`Error::Unavailable`] may or may not
//! have taken effect.

#[cfg_attr(not(feature = "azure"), path = "left_out/azure.rs")]
mod azure;
mod blobs;
mod error;
mod format;
mod id;
mod local;
mod location;
mod memory;
mod notifier;
mod open;
#[cfg_attr(not(feature = "postgres"), path = "left_out/postgres.rs")]
mod postgres;
mod queues;
mod settings;
pub mod simulation;
mod store;
mod table;
#[cfg(feature = "testing")]
pub mod testing;
mod wrappers;

pub use blobs::{BlobInfo, Blobs, MAX_BLOB_BYTES, PageBlobs};
pub use error::{Error, Result};
pub use format::{FORMAT, FormatVersion};
pub use local::with_locks_released;
pub use location::without_password;
pub use notifier::Notifier;
pub use open::open_page_blobs;
pub use queues::{Lease, MAX_RECEIVE, Message, Queues};
pub use settings::Settings;
pub use store::{Properties, Store};
pub use table::{Condition, ETag, Page, Row, Table};
pub use wrappers::meter::{Meter, Prices, Usage};
