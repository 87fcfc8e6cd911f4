//! Reuse by content: a job, or an item of an open bag, takes the outcome of an earlier one with the same code and input.
//!
//! The outcome is copied when the job's first task, or the item's, would run, and is committed like any other. A job
//! therefore owns all its blobs, and whatever is missing or damaged in an earlier job only means that the task runs.

mod earlier_items;
mod earlier_job;
mod index;
mod key;
mod outcome;

pub use index::ReuseIndex;
