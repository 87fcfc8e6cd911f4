//! A trial generates jobs and faults from one seed, and checks that the protocol's guarantees held.
//!
//! It starts with a fault period, in which simulated users run commands and faults are injected. Then the faults stop,
//! and every job has to finish.

mod chains;
mod damage;
mod final_checks;
mod finished_job;
mod item_rows;
mod run;
mod setup;
mod signatures;
mod starts;
mod summary;
mod tree;
mod tree_plugin;
mod user;

pub use run::{run, run_all};
pub use summary::Summary;
