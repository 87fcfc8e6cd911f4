//! The real protocol and worker, in virtual time over the in-memory store, with plain functions for tasks.
//!
//! A [`Simulation`] holds a store and starts processes on it. [`trial`] generates jobs and faults from a seed and
//! checks the protocol's guarantees, and [`scale`] times large pools at Azure's speed.
//! See `docs/internals/simulation.md`.

mod bug;
mod native;
mod receiver;
pub mod scale;
mod seeded_rng;
mod simulation;
pub mod trial;

pub use bug::Bug;
pub use native::{Plugin, RunStart, TaskHost, code};
pub use receiver::{Attempt, Receiver};
pub use simulation::{SimulatedWorker, Simulation, SimulationConfig, in_virtual_time, until_ended};
