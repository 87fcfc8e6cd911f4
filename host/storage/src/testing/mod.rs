//! Servers for tests, on loopback. Each runs apart from the test's runtime, and stops when it is dropped.

mod azurite;
mod flaky_proxy;

pub use azurite::Azurite;
pub use flaky_proxy::{Fault, FlakyProxy};

use crate::azure::emulator::ACCOUNT;
pub use crate::azure::emulator::Outsider;

/// The ports of the blob, queue and table services.
type Ports = [u16; 3];

fn connection_string(ports: Ports, credentials: &str) -> String {
    let [blobs, queues, table] = ports.map(|port| format!("http://127.0.0.1:{port}/{ACCOUNT}"));
    format!("AccountName={ACCOUNT};{credentials};BlobEndpoint={blobs};QueueEndpoint={queues};TableEndpoint={table}")
}
