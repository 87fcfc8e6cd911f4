//! Running a pipeline: checking it whole, comparing it with its last run, and submitting the steps that have changed.

mod changes;
mod discarded_blobs;
mod plan;
mod run;
mod status;
