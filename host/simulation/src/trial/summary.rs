//! Counts of what happened in one or more trials.

use std::time::Duration;

/// Totals that show how much the trials exercised.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Summary {
    /// Jobs whose results were checked. The rest were cancelled, removed or never accepted.
    pub finished_jobs: u64,
    pub runs: u64,
    pub requests: u64,
    pub faults: u64,
    pub damaged_rows: u64,
    /// Tasks that took the outcome of an earlier job.
    pub reused_tasks: u64,
    pub virtual_time: Duration,
}

impl std::ops::AddAssign for Summary {
    fn add_assign(&mut self, other: Self) {
        self.finished_jobs += other.finished_jobs;
        self.runs += other.runs;
        self.requests += other.requests;
        self.faults += other.faults;
        self.damaged_rows += other.damaged_rows;
        self.reused_tasks += other.reused_tasks;
        self.virtual_time += other.virtual_time;
    }
}
