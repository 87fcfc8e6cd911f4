//! Runs a tree of tasks, one at a time, by the rules of the WIT.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use super::Outcome;
use super::host::blobs::Data;
use super::host::plugin::Failure;
use super::host::task::Origin;
use super::state::{self, Effects, JobState, Planned, TaskState};
use crate::{Context, Result, Value, bail, codec, ensure};

const ATTEMPTS: u32 = 3;

pub struct Runner {
    pub plugin: fn() -> Result<(), Failure>,
    pub job: Rc<JobState>,
    pub outcome: Outcome,
}

impl Runner {
    /// Runs a task that has no parent, and all that it starts.
    pub fn run_root(&mut self, origin: Origin, index: usize, payload: Vec<u8>) -> Result<Vec<Value>> {
        let (id, payload) = (derive_id(self.job.seed, index), Data::Inline(payload));
        let root =
            TaskState { id, origin, payload, phase: String::new(), results_are_final: true, joined: Rc::default() };
        let parse = |data| serde_json::from_slice(&codec::load(data)?).context("a final result is not JSON");
        self.run_tree(root)?.into_iter().map(parse).collect()
    }

    /// Follows joins and checkpoints in a loop, so that long iterations need no stack.
    fn run_tree(&mut self, mut task: TaskState) -> Result<Vec<Data>> {
        let mut results = Vec::new();
        loop {
            let Effects { results: emitted, children, join, checkpoint, .. } = self.run_task(&task)?;
            results.extend(emitted);
            if let Some(payload) = checkpoint {
                ensure!(children.is_empty() && join.is_none(), "a run that checkpoints may not spawn or join");
                task = TaskState { origin: Origin::Step, payload, ..task };
                continue;
            }
            *self.outcome.phases.entry(task.phase.clone()).or_default() += 1;
            self.outcome.tasks += 1;
            let (count, mut below) = (children.len(), Vec::new());
            for (index, child) in children.into_iter().enumerate() {
                let results_are_final = task.results_are_final && join.is_none();
                below.extend(self.run_tree(TaskState { results_are_final, ..step(&task, index, child) })?);
            }
            let Some(join) = join else {
                results.extend(below);
                return Ok(results);
            };
            task = TaskState { joined: Rc::new(below), ..step(&task, count, join) };
        }
    }

    fn run_task(&mut self, task: &TaskState) -> Result<Effects> {
        let mut attempt = 1;
        loop {
            let (returned, mut effects) = state::attempt(self.job.clone(), task.clone(), attempt, self.plugin);
            self.outcome.logs.append(&mut effects.logs);
            match returned {
                Ok(()) => return Ok(self.commit(effects)),
                Err(Failure::Transient(_)) if attempt < ATTEMPTS => attempt += 1,
                Err(Failure::Transient(message) | Failure::Permanent(message)) => bail!(message),
            }
        }
    }

    fn commit(&mut self, mut effects: Effects) -> Effects {
        for key in effects.outputs.keys() {
            Rc::make_mut(&mut self.job).open_outputs.remove(key);
        }
        self.outcome.outputs.append(&mut effects.outputs);
        self.outcome.attachments.append(&mut effects.attachments);
        self.outcome.warnings.append(&mut effects.warnings);
        effects
    }
}

fn step(parent: &TaskState, index: usize, planned: Planned) -> TaskState {
    TaskState {
        id: derive_id(parent.id, index),
        origin: Origin::Step,
        payload: planned.payload,
        phase: planned.phase.unwrap_or_else(|| parent.phase.clone()),
        results_are_final: parent.results_are_final,
        joined: Rc::default(),
    }
}

fn derive_id(parent: u64, index: usize) -> u64 {
    let mut hasher = DefaultHasher::new();
    (parent, index).hash(&mut hasher);
    hasher.finish()
}
