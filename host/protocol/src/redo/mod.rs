//! Redoing the work of a component that turned out to be wrong.
//!
//! Commits never change, so the work is done again in new packs. Each new task refers to the pack that held it before.
//! A worker copies the earlier outcome if the task's input is the same and its code has not been discarded.

mod copy;
mod current_stats;
mod earlier;
mod item_runs;
mod items;
mod start;

pub use copy::Copied;
