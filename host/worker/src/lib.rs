//! The loop that leases packs and runs their tasks.
//!
//! A [`Worker`] polls the active-job list and serves every job that it is eligible for. It receives a job's packs one
//! after another, runs each pack's tasks for a slice of time, and commits the outcomes. All durable state is in the
//! store, so a worker can be killed at any moment.
//!
//! Each module uses only those below it:
//!
//! | Module | Role |
//! |---|---|
//! | `worker`, `reporting` | Start-up, shutdown, and reports to the worker list |
//! | `schedules` | Submits the jobs of the schedules that are due |
//! | `jobs` | Finds the active jobs, starts them, receives their messages and sends their notices |
//! | `pack` | Takes one pack from its message to its commit |
//! | `stragglers` | Detects that this worker is slow, and moves its work to others |
//! | `context` | The state that a worker's futures share, for the whole worker and for each job |
//! | `admission` | Decides when another task may start |
//! | `runner` | Loads and runs a job's code |
//! | `config`, `retry`, `panics` | Settings and utilities |

mod admission;
mod config;
mod context;
mod jobs;
mod pack;
mod panics;
mod reporting;
mod retry;
mod runner;
mod schedules;
mod stragglers;
mod worker;

pub use config::Config;
pub use runner::{Compute, LoadError, Program, Runner};
#[cfg(feature = "sandbox")]
pub use runner::{SandboxRunner, program_key};
pub use worker::Worker;
