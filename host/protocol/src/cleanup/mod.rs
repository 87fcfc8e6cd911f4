//! Measuring stored data, and deleting what is no longer needed.

mod ended_jobs;
mod garbage;
mod repair;
mod stale_rows;
mod stored_data;

pub use garbage::{Garbage, GarbageKind};
pub use stored_data::{DataUnit, StoredData};
