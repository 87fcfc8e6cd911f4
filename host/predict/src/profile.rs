//! The estimated resource use of a job, or of one task and its descendants.

use std::collections::BTreeMap;
use std::sync::Arc;

/// The resources that a set of tasks uses in total. Times are in seconds.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Load {
    pub tasks: f64,
    /// How many of the tasks the sample ran.
    pub sampled: u64,
    /// CPU time.
    pub computing: f64,
    /// Time spent waiting for timers and the network. The model derives the wait for the store from the counts below.
    pub waiting: f64,
    /// The duration of the longest task, summed over the rounds.
    pub longest: f64,
    /// How many times the stage runs in sequence.
    pub rounds: f64,
    /// Messages between ranks.
    pub messages: f64,
    pub blob_reads: f64,
    pub blob_writes: f64,
    pub bytes_read: f64,
    pub bytes_written: f64,
    /// The part of `computing` in which other programs had the sample's core.
    pub preempted: f64,
    /// The square of the margin of error that sampling leaves in `computing + waiting`. Independent ones add up.
    pub squared_margin: f64,
}

impl Load {
    pub fn seconds(&self) -> f64 {
        self.computing + self.waiting
    }

    pub fn tasks_per_round(&self) -> f64 {
        self.tasks / self.rounds
    }

    /// The load on a machine that has nothing else to do.
    pub fn undisturbed(&self) -> Self {
        let share = if self.preempted > 0.0 { 1.0 - self.preempted / self.seconds() } else { 1.0 };
        Self { computing: self.computing - self.preempted, longest: self.longest * share, preempted: 0.0, ..*self }
    }

    /// The load if no task waited for a timer or the network.
    pub fn without_waiting(&self) -> Self {
        let share = if self.waiting > 0.0 { self.computing / self.seconds() } else { 1.0 };
        Self { waiting: 0.0, longest: self.longest * share, ..*self }
    }

    /// Adds tasks that run at the same time as these.
    pub fn add_parallel(&mut self, other: &Self) {
        self.tasks += other.tasks;
        self.sampled += other.sampled;
        self.computing += other.computing;
        self.waiting += other.waiting;
        self.longest = self.longest.max(other.longest);
        self.rounds = self.rounds.max(other.rounds);
        self.messages += other.messages;
        self.blob_reads += other.blob_reads;
        self.blob_writes += other.blob_writes;
        self.bytes_read += other.bytes_read;
        self.bytes_written += other.bytes_written;
        self.preempted += other.preempted;
        self.squared_margin += other.squared_margin;
    }

    /// Makes the load that of `factor` times as many tasks in each round.
    pub fn scale_task_count(&mut self, factor: f64) {
        self.scale_totals(factor);
        self.tasks *= factor;
    }

    /// Makes the load that of `factor` times as many rounds.
    pub fn scale_rounds(&mut self, factor: f64) {
        self.scale_task_count(factor);
        self.longest *= factor;
        self.rounds *= factor;
    }

    /// Makes the load that of the same tasks, each doing `factor` times as much.
    pub fn scale_task_length(&mut self, factor: f64) {
        self.scale_totals(factor);
        self.longest *= factor;
    }

    fn scale_totals(&mut self, factor: f64) {
        self.computing *= factor;
        self.waiting *= factor;
        self.messages *= factor;
        self.blob_reads *= factor;
        self.blob_writes *= factor;
        self.bytes_read *= factor;
        self.bytes_written *= factor;
        self.preempted *= factor;
        self.squared_margin *= factor * factor;
    }
}

/// Tasks that can run at the same time, by phase.
pub(crate) type Stage = BTreeMap<Arc<str>, Load>;

/// A sequence of stages, each of which starts when the one before has finished.
#[derive(Debug, Clone, Default)]
pub(crate) struct Profile {
    pub stages: Vec<Stage>,
}

impl Profile {
    pub fn loads_mut(&mut self) -> impl Iterator<Item = &mut Load> {
        self.stages.iter_mut().flat_map(Stage::values_mut)
    }

    /// Returns the total load of each stage that has tasks.
    pub fn stage_totals(&self) -> impl Iterator<Item = Load> {
        self.stages.iter().filter(|stage| !stage.is_empty()).map(|stage| sum(stage.values()))
    }

    pub fn total(&self) -> Load {
        sum(self.stages.iter().flat_map(Stage::values))
    }

    /// Adds the profile of a sibling, stage by stage.
    pub fn add_parallel(&mut self, other: &Self) {
        self.stages.resize_with(self.stages.len().max(other.stages.len()), Stage::new);
        for (ours, theirs) in self.stages.iter_mut().zip(&other.stages) {
            for (phase, load) in theirs {
                ours.entry(phase.clone()).or_default().add_parallel(load);
            }
        }
    }
}

fn sum<'a>(loads: impl Iterator<Item = &'a Load>) -> Load {
    loads.fold(Load::default(), |mut sum, load| {
        sum.add_parallel(load);
        sum
    })
}
