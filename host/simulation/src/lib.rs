//! The real protocol and worker, in virtual time over the in-memory store, with plain functions for tasks.
//!
//! A [`World`] holds a store and starts processes on it. [`trial`] fills one with jobs and faults from a seed and checks
//! the promises, and [`scale`] times large pools at Azure's pace. See `docs/simulation.md`.

mod bug;
mod dice;
mod native;
pub mod scale;
pub mod trial;
mod world;

pub use bug::Bug;
pub use native::{Host, Plugin, Start, code};
pub use world::{Setting, SimulatedWorker, World, in_virtual_time, until_ended};
