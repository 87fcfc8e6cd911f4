//! Running one sampled task and measuring its load.

use std::collections::VecDeque;
use std::sync::Arc;

use taskbag_protocol::{Content, Effects, Failure, JobHandle, Task};
use taskbag_replay::Rerunner;
use taskbag_storage::Usage;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use crate::MAX_SAMPLE_IN_FLIGHT;
use crate::profile::Load;
use crate::sample_state::{SampleState, SharedSampleState, ShortenedLoop};
use crate::stopwatch::{Times, timed};

/// Runs sampled tasks until a deadline, a limited number at a time.
pub(crate) struct TaskMeasurer {
    rerunner: Rerunner,
    /// In a scratch pool.
    handle: JobHandle,
    permits: Semaphore,
    deadline: Instant,
}

pub(crate) struct MeasuredRun {
    pub load: Load,
    pub effects: Result<Effects, Failure>,
    pub state: SampleState,
    /// The deadline stopped the run. It has no effects, and its load is extrapolated from its reported progress.
    pub timed_out: bool,
}

impl TaskMeasurer {
    pub fn new(rerunner: Rerunner, handle: JobHandle, deadline: Instant) -> Self {
        Self { rerunner, handle, permits: Semaphore::new(MAX_SAMPLE_IN_FLIGHT), deadline }
    }

    /// `results` are what the task reads if it is a join.
    pub async fn run(&self, task: &Task, results: VecDeque<Content>) -> MeasuredRun {
        let _permit = self.permits.acquire().await;
        let (pool, meter) = self.handle.pool().metered();
        let state = Arc::new(SharedSampleState::new(results));
        let run = self.rerunner.new_run(pool.job_handle(self.handle.id()), task).with_sample_hooks(state.clone());
        let signals = run.signals();
        let started = Instant::now();
        let (ended, times) = timed(timeout_at(self.deadline, self.rerunner.execute(run)), &meter).await;
        match ended {
            Ok((run, outcome)) if started < self.deadline => {
                let state = state.take();
                let (effects, _) = run.into_parts();
                // If other tasks follow, the shortened loop is made of those, and the sampler scales them instead.
                let is_leaf = effects.children.is_empty() && effects.join.is_none() && effects.checkpoint.is_none();
                let shortened_loop = state.shortened_loop.filter(|_| is_leaf);
                let load = load_of(task, &times, meter.usage(), shortened_loop, state.messages);
                MeasuredRun { load, effects: outcome.map(|()| effects), state, timed_out: false }
            }
            _ => {
                let mut load = load_of(task, &times, meter.usage(), None, 0);
                let progress = f64::from(signals.progress());
                if progress > 0.0 {
                    load.scale_task_length(1.0 / progress);
                }
                MeasuredRun { load, effects: Ok(Effects::default()), state: SampleState::default(), timed_out: true }
            }
        }
    }
}

fn load_of(task: &Task, times: &Times, usage: Usage, shortened_loop: Option<ShortenedLoop>, messages: u64) -> Load {
    let computing = times.computing.seconds(shortened_loop);
    // A rank waits for the other ranks, whose time is already counted.
    let waiting = if task.rank.is_some() { 0.0 } else { times.waiting.seconds(shortened_loop) };
    Load {
        tasks: 1.0,
        sampled: 1,
        computing,
        waiting,
        longest: computing + waiting,
        rounds: 1.0,
        messages: messages as f64 * shortened_loop.map_or(1.0, |shortened| shortened.factor),
        blob_reads: usage.blob_reads as f64,
        blob_writes: usage.blob_writes as f64,
        bytes_read: usage.bytes_read as f64,
        bytes_written: usage.bytes_written as f64,
        preempted: computing * times.preempted_share(),
        squared_margin: 0.0,
    }
}
