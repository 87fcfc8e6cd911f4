//! Jobs that depend on other jobs, their *sources*: for a file, for items, or only to run after them.

mod dependents;
mod feeder;
mod inputs;
mod sources;
mod start;

pub use feeder::Feeder;
