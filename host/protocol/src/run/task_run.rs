//! The state of a running task, and the calls that only describe the task or report on it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use taskbag_storage::Store;

use super::failure::refuse;
use super::{Data, Effects, Failure, SampleHooks, Signals, TaskLog};
use crate::id::hash;
use crate::ranks::Messenger;
use crate::{Env, Grants, JobHandle, Limits, Origin, Pool, Results, ReuseIndex, Spec, Task, TaskId};

/// Limits the name of a phase, and the name and media type of an attachment.
pub(super) const MAX_NAME_BYTES: usize = 100;

/// A task while it runs. A [`Failure`] from any method ends the run with that failure.
pub struct TaskRun {
    pub(super) handle: JobHandle,
    pub(super) spec: Arc<Spec>,
    pub(super) task: Task,
    pub(super) signals: Arc<Signals>,
    /// Set once a join starts reading.
    pub(super) children_results: Option<Results>,
    /// Set while a rank is connected to its world.
    pub(super) messenger: Option<Box<Messenger>>,
    /// Counted against the job's `--max-write`.
    written_bytes: u64,
    pub(super) request_interval: Duration,
    /// `None` in a real job.
    pub(super) sample_hooks: Option<Arc<dyn SampleHooks>>,
    pub(super) effects: Effects,
    /// The index in `effects.outputs` of each folder's file, by option and path.
    pub(super) folder_files: HashMap<(String, String), usize>,
    pub(super) log: TaskLog,
}

impl TaskRun {
    pub fn new(handle: JobHandle, spec: Arc<Spec>, task: Task) -> Self {
        Self {
            handle,
            spec,
            task,
            signals: Arc::default(),
            children_results: None,
            messenger: None,
            written_bytes: 0,
            request_interval: Duration::ZERO,
            sample_hooks: None,
            effects: Effects::default(),
            folder_files: HashMap::new(),
            log: TaskLog::default(),
        }
    }

    /// A job's first task on an in-memory store of its own, for trying out a plugin. `options` is a JSON object.
    pub fn standalone(options: &str, limits: Limits, allowed_hosts: Vec<String>) -> Self {
        let pool = Pool::new(Store::in_memory(), Env::system());
        let grants = Grants { hosts: allowed_hosts, ..Grants::default() };
        let spec = Spec { options: options.into(), limits, grants, ..Spec::default() };
        Self::new(pool.new_job_handle(), Arc::new(spec), Task::first(0))
    }

    pub fn into_parts(self) -> (Effects, TaskLog) {
        (self.effects, self.log)
    }

    /// What the run has done so far.
    pub fn effects(&self) -> &Effects {
        &self.effects
    }

    pub fn signals(&self) -> Arc<Signals> {
        self.signals.clone()
    }

    pub fn id(&self) -> TaskId {
        self.task.id
    }

    pub fn origin(&self) -> Origin {
        self.task.origin
    }

    pub fn payload(&self) -> Data {
        Data::from(&self.task.payload)
    }

    /// The job's options, as a JSON object.
    pub fn options(&self) -> &str {
        &self.spec.options
    }

    /// The number of this attempt, counting from 1.
    pub fn attempt(&self) -> u32 {
        self.task.failures + 1
    }

    /// Whether the task's results go to the user rather than to a join.
    pub fn results_are_final(&self) -> bool {
        self.task.is_final
    }

    /// The seed for the task's random numbers, which is the same in every attempt.
    pub fn seed(&self) -> [u8; 32] {
        hash(&[b"random", &self.task.id.0])
    }

    pub fn limits(&self) -> Limits {
        self.spec.limits
    }

    /// Whether the task must see the same times in every run.
    pub fn has_fixed_clock(&self) -> bool {
        self.spec.has_fixed_clock()
    }

    /// Records that the task asked for the network, a secret or the real time. Its outcome is then never reused.
    pub fn note_use_of_outside(&mut self) {
        self.effects.used_outside = true;
    }

    /// Takes the outcome that an earlier job had for this task, if `index` has one. Returns whether it did.
    pub async fn reuse(&mut self, index: &ReuseIndex) -> Result<bool, Failure> {
        let (key, earlier) = index.look_up(&self.task).await?;
        let is_found = earlier.is_some();
        if let Some(earlier) = earlier {
            (self.effects, self.log.warnings) = earlier.into_effects_and_warnings();
        }
        self.effects.reuse_key = key;
        Ok(is_found)
    }

    pub fn log(&mut self, line: String) {
        self.log.add_line(line);
    }

    pub fn warn(&mut self, message: String) {
        self.log.add_warning(message);
    }

    pub fn progress(&mut self, fraction: f64) {
        if fraction.is_nan() {
            return;
        }
        self.signals.set_progress(fraction.clamp(0.0, 1.0) as f32);
        if let Some(hooks) = &self.sample_hooks {
            hooks.on_progress();
        }
    }

    /// Fails once the run has written more than the job allows.
    pub(super) fn count_written(&mut self, bytes: usize) -> Result<(), Failure> {
        self.written_bytes += bytes as u64;
        let limit = self.spec.limits.written_bytes;
        if self.written_bytes > limit {
            return refuse(format!(
                "the task wrote more than {limit} bytes: raise that with `taskbag retry JOB --max-write SIZE`"
            ));
        }
        Ok(())
    }
}
