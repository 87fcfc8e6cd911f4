//! A trial of chains, reuse, keys and notices. The same jobs are submitted several times with small changes, under
//! faults from start to end, and each must give what a fresh run would.

mod checks;
mod jobs;
mod plugin;
mod run;

pub use run::ChainTrial;
