//! A store in one schema of a PostgreSQL database. Its blobs are there too, or in S3 or a shared folder.
//!
//! Every call is one unnamed statement that commits by itself. So it takes one round trip, holds no lock while it waits
//! for this process, and works through a pooler that gives each transaction another session.

mod back_end;
mod blobs;
mod connection;
mod database;
mod failure;
mod format;
mod notifier;
mod open;
mod queues;
mod retry;
mod schema;
mod table;

pub(crate) use open::{init, open};
