//! Measures how busy a large pool stays on a store with Azure's speed.
//!
//! Each worker runs one task at a time, and fetches its next pack only once it is free.

#[cfg(feature = "measure")]
mod measure;
#[cfg(feature = "measure")]
mod round_trips;
mod timing;
mod workload;

pub use timing::Timing;
pub use workload::{TaskRecord, Workload};
