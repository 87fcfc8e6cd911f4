//! This process and its machine: threads, signals and cores.

pub mod runtime;
pub mod signals;
pub mod spare_cores;
