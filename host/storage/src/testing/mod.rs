//! Servers for tests, on loopback. Each runs outside the test's runtime, and stops when it is dropped.

mod azurite;
mod directories;
mod flaky_proxy;
mod mock_server;
mod postgres;
mod s3_server;
mod server_folder;

pub use azurite::Azurite;
pub use flaky_proxy::{Fault, FlakyProxy};
pub use mock_server::{MockServer, response};
pub use postgres::{PgBouncer, PostgresServer};
pub use s3_server::S3Server;

pub use crate::azure::emulator::RawClient;
