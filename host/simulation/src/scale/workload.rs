//! A task graph, with the time and the data sizes of each task.

use serde::{Deserialize, Serialize};

/// A tree of tasks. The first is the root.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Workload {
    pub tasks: Vec<TaskRecord>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TaskRecord {
    pub phase: String,
    /// Processor time.
    pub seconds: f64,
    /// The cost that its parent estimated. The protocol sees this and not `seconds`.
    pub cost: f64,
    /// The bytes that messages and commits carry.
    pub payload_bytes: usize,
    pub result_bytes: usize,
    pub blob_requests: u64,
    /// Requests that are made together share one.
    pub blob_round_trips: u64,
    pub blob_bytes: u64,
    /// Indexes into the workload's tasks.
    pub children: Vec<usize>,
    pub join: Option<usize>,
}

impl Workload {
    /// Returns a workload of `tasks` tasks of equal length, with a root and a join.
    pub fn even(tasks: usize, seconds: f64) -> Self {
        let root = TaskRecord { children: (2..tasks + 2).collect(), join: Some(1), ..TaskRecord::default() };
        let child = TaskRecord { seconds, cost: 1.0, result_bytes: 8, ..TaskRecord::default() };
        Self { tasks: [root, TaskRecord::default()].into_iter().chain(std::iter::repeat_n(child, tasks)).collect() }
    }

    /// Returns the total processor time.
    pub fn seconds(&self) -> f64 {
        self.tasks.iter().map(|task| task.seconds).sum()
    }

    /// The indexes of the tasks, grouped by the spawns and joins that lead to them from the root.
    pub fn stages(&self) -> Vec<Vec<usize>> {
        let (mut stages, mut pending) = (Vec::new(), vec![vec![0]]);
        while let Some(stage) = pending.pop() {
            let joins = Vec::from_iter(stage.iter().filter_map(|&index| self.tasks[index].join));
            let children = Vec::from_iter(stage.iter().flat_map(|&index| &self.tasks[index].children).copied());
            pending.extend([joins, children].into_iter().filter(|next| !next.is_empty()));
            stages.push(stage);
        }
        stages
    }

    /// Returns the workload as it would run on a processor that takes `factor` times as long.
    pub fn scaled(mut self, factor: f64) -> Self {
        self.tasks.iter_mut().for_each(|task| task.seconds *= factor);
        self
    }
}
