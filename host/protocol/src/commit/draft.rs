//! Building a commit from the outcomes of a pack's tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::ops::Range;
use std::time::Duration;

use super::new_packs::NewPacks;
use super::outcome::{Ended, Outcome, PackRun};
use super::record::{Attribution, Commit, Entry, Release};
use super::stats::{FailedTask, LogLine, PackStats, PhaseStats};
use crate::id::ReuseKey;
use crate::pack::{Awaited, PackSize, task_cost, total_cost};
use crate::run::{MAX_LINE_BYTES, shorten};
use crate::{Effects, Failure, Job, JobHandle, Origin, Output, Pack, Result, Step, Target, Task, TaskId, Timestamp};

const MAX_LOG_BYTES: usize = 1 << 20;
const MAX_ERROR_BYTES: usize = 4 * MAX_LINE_BYTES;
const MAX_BACK_OFF: Duration = Duration::from_secs(300);

/// Why consecutive tasks move to new packs.
#[derive(Debug, Clone, Copy, PartialEq)]
enum MoveReason {
    Unstarted,
    /// They failed or were interrupted, and are sent again as this says.
    Failed(Release),
}

struct CommitBuilder<'a> {
    job: &'a Job,
    pack: &'a Pack,
    run: &'a PackRun,
    cost_per_second: f64,
    entries: Vec<Entry>,
    new_packs: NewPacks,
    /// Consecutive tasks that move to new packs for the same reason, and have not been divided among packs yet.
    moving: Option<(MoveReason, Vec<Task>)>,
    stats: PackStats,
    outputs: Vec<Output>,
    attributions: BTreeMap<TaskId, Attribution>,
    log: Vec<LogLine>,
    log_bytes: usize,
    further_errors: Vec<(TaskId, String)>,
    reuse_keys: Vec<ReuseKey>,
    reused: BTreeSet<TaskId>,
}

impl JobHandle {
    /// Builds the commit for these outcomes, including the new packs that they need. `outcomes` must have every task of
    /// `pack`, in order.
    pub fn draft(&self, job: &Job, pack: &Pack, run: &PackRun, outcomes: Vec<(Task, Outcome)>) -> CommitDraft {
        let now = self.pool().env().now();
        let ended = outcomes.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Ended(_)));
        let ended_cost: f64 = ended.map(|(task, _)| task_cost(task)).sum();
        let running_time = now.since(run.started).saturating_sub(run.slot_wait);
        let mut builder = CommitBuilder {
            job,
            pack,
            run,
            cost_per_second: ended_cost / running_time.as_secs_f64().max(1e-3),
            entries: Vec::new(),
            new_packs: NewPacks::new(pack.id, pack.link, pack.round),
            moving: None,
            stats: PackStats {
                worker: run.worker,
                generation: job.generation,
                code: run.code.clone(),
                started: run.started,
                ended: now,
                phases: Default::default(),
                final_results: 0,
                warnings: Vec::new(),
                failed: 0,
                failures: Vec::new(),
                round: pack.round,
                used_outside: false,
            },
            outputs: Vec::new(),
            attributions: BTreeMap::new(),
            log: Vec::new(),
            log_bytes: 0,
            further_errors: Vec::new(),
            reuse_keys: Vec::new(),
            reused: BTreeSet::new(),
        };
        let seconds = outcomes.iter().map(|(_, outcome)| outcome.seconds()).collect();
        for (task, outcome) in outcomes {
            builder.add(task, outcome);
        }
        builder.flush_moving();
        let CommitBuilder {
            entries,
            new_packs,
            stats,
            log,
            outputs,
            further_errors,
            attributions,
            reuse_keys,
            reused,
            ..
        } = builder;
        let nonce = u64::from_le_bytes(self.pool().env().random());
        let commit = Commit {
            id: pack.id,
            link: pack.link,
            nonce,
            entries,
            created: Vec::new(),
            tally: Some(stats),
            log,
            outputs,
            seconds,
            further_errors,
            attributions,
            reuse_keys,
            reused,
        };
        CommitDraft { handle: self.clone(), commit, new_packs }
    }
}

/// A commit whose new packs are planned, but whose tasks are not yet stored.
pub struct CommitDraft {
    handle: JobHandle,
    commit: Commit,
    new_packs: NewPacks,
}

impl CommitDraft {
    /// Stores the tasks that do not fit in their messages, and the small files of output folders. It can be retried after a failure.
    pub async fn store_tasks(&mut self) -> Result<()> {
        let in_folders = self.commit.outputs.iter_mut().filter(|it| matches!(it.target, Target::FolderFile { .. }));
        let files = in_folders.map(|output| &mut output.content).collect();
        self.handle.folder().share_blobs(files).await?;
        self.commit.created = self.new_packs.store(&self.handle).await?;
        Ok(())
    }

    /// Call this once [`store_tasks`](Self::store_tasks) has succeeded.
    pub fn into_commit(self) -> Commit {
        self.commit
    }
}

impl CommitBuilder<'_> {
    fn add(&mut self, task: Task, outcome: Outcome) {
        match outcome {
            Outcome::Unstarted => self.move_task(MoveReason::Unstarted, task),
            Outcome::Running => self.move_task_alone(task, Release::Adopted(self.run.lease), self.pack.is_suspect),
            Outcome::Suspect => self.move_task_alone(task, Release::After(Duration::ZERO), true),
            Outcome::Ended(ended) => {
                let Ended { result, journal, at, wall, busy } = *ended;
                if !result.as_ref().is_ok_and(Effects::is_reused) {
                    let phase = self.stats.phase(&task.phase);
                    phase.busy += busy;
                    phase.waiting += wall.saturating_sub(busy);
                    phase.longest = phase.longest.max(wall);
                }
                for text in journal.log {
                    self.write_log(at, &task, text);
                }
                match result {
                    Ok(mut effects) => {
                        self.add_outputs_and_warnings(task.id, mem::take(&mut effects.outputs), journal.warnings);
                        self.succeed(task, effects);
                    }
                    Err(failure) => self.fail(task, failure, at),
                }
            }
        }
    }

    fn add_outputs_and_warnings(&mut self, task: TaskId, outputs: Vec<Output>, warnings: Vec<String>) {
        if outputs.is_empty() && warnings.is_empty() {
            return;
        }
        let first = self.outputs.len();
        self.outputs.extend(outputs);
        let warnings = warnings.into_iter().map(|warning| self.stats.warn(warning)).collect();
        self.attributions.insert(task, Attribution { outputs: first..self.outputs.len(), warnings });
    }

    fn succeed(&mut self, mut task: Task, effects: Effects) {
        self.flush_moving();
        if task.is_final {
            self.stats.final_results += effects.results.len() as u64;
        }
        self.record_reuse(task.id, &effects);
        let (id, is_reused) = (task.id, effects.is_reused());
        let item = task.item.clone();
        let then = if let Some(state) = effects.checkpoint {
            if let Some(awaited) = &mut task.awaited {
                awaited.skip += effects.results_read;
            }
            task.earlier = self.run.earlier.get(&id).copied().or(task.earlier);
            self.new_packs.add_immediate(task.resumed(state))
        } else {
            self.stats.phase(&task.phase).count_done(task.cost, is_reused);
            self.spawn(&task, effects.children, effects.join)
        };
        self.entries.push(Entry::Done { task: id, item, results: effects.results, then });
    }

    fn record_reuse(&mut self, task: TaskId, effects: &Effects) {
        self.stats.used_outside |= effects.used_outside;
        self.reuse_keys.extend(effects.reuse_key.filter(|_| !effects.used_outside));
        let Some(descendants) = &effects.reused else { return };
        self.reused.insert(task);
        for (name, &count) in descendants {
            *self.stats.phase(name) += PhaseStats { created: count, done: count, reused: count, ..Default::default() };
        }
    }

    /// Plans the packs of `parent`'s children and join. Returns the indices of those whose results follow the parent's.
    fn spawn(&mut self, parent: &Task, children: Vec<Step>, join: Option<Step>) -> Range<u32> {
        let mut new_task = |id, Step { payload, phase, cost, rank }, is_final| {
            let stats = self.stats.phase(&phase);
            stats.created += 1;
            stats.created_cost += f64::from(cost);
            let origin = Origin::Step;
            let depth = parent.depth + 1;
            let item = parent.item.clone();
            let rank = rank.map(|rank| rank.in_round(self.pack.round));
            let earlier = self.run.earlier.get(&id).copied();
            Task { id, origin, payload, phase, cost, failures: 0, depth, is_final, item, awaited: None, rank, earlier }
        };
        let are_final = parent.is_final && join.is_none();
        let children = children.into_iter().enumerate();
        let children: Vec<_> =
            children.map(|(index, step)| new_task(parent.id.child(index), step, are_final)).collect();
        let join = join.map(|step| new_task(parent.id.join(), step, parent.is_final));
        let size = PackSize::untimed(&children, self.run.slots);
        let family_cost = total_cost(&children);
        let packs = self.new_packs.add(children, size, family_cost, Release::After(Duration::ZERO));
        match join {
            Some(join) => {
                let awaited = Awaited { owner: self.pack.id, packs: packs.clone(), skip: 0 };
                self.new_packs.add_join(Task { awaited: Some(Box::new(awaited)), ..join }, packs)
            }
            None => packs,
        }
    }

    fn fail(&mut self, mut task: Task, failure: Failure, at: Timestamp) {
        let error = shorten(failure.to_string(), MAX_ERROR_BYTES);
        if let Failure::Interrupted(_) = failure {
            self.write_log(at, &task, format!("interrupted: {error}"));
            return self.move_task(MoveReason::Failed(Release::After(back_off(1))), task);
        }
        let is_last = failure.is_last(&task, &self.job.spec.limits);
        task.failures += 1;
        self.write_log(at, &task, format!("attempt {} failed: {error}", task.failures));
        if !is_last {
            return self.move_task(MoveReason::Failed(Release::After(back_off(task.failures))), task);
        }
        let phase = task.phase.clone();
        let attempts = task.failures;
        let is_listed = self.stats.fail(FailedTask { task: task.id, phase, attempts, error: error.clone() });
        if self.job.spec.is_open_bag {
            self.flush_moving();
            self.entries.push(Entry::Failed { task: task.id, item: task.item, error });
        } else {
            if !is_listed {
                self.further_errors.push((task.id, error));
            }
            self.move_task(MoveReason::Failed(Release::Parked), Task { failures: 0, ..task });
        }
    }

    fn move_task(&mut self, reason: MoveReason, task: Task) {
        if self.moving.as_ref().is_some_and(|(pending_reason, _)| *pending_reason != reason) {
            self.flush_moving();
        }
        self.moving.get_or_insert_with(|| (reason, Vec::new())).1.push(task);
    }

    fn move_task_alone(&mut self, task: Task, release: Release, is_suspect: bool) {
        self.flush_moving();
        self.entries.push(Entry::Moved(self.new_packs.add_single(task, release, is_suspect)));
    }

    fn flush_moving(&mut self) {
        let Some((reason, tasks)) = mem::take(&mut self.moving) else { return };
        let slots = self.run.slots;
        let family_cost = self.pack.family_cost;
        let (size, release) = match reason {
            MoveReason::Unstarted => {
                (PackSize::timed(&tasks, slots, family_cost, self.cost_per_second), Release::After(Duration::ZERO))
            }
            MoveReason::Failed(release) => (PackSize::untimed(&tasks, slots), release),
        };
        self.entries.extend(self.new_packs.add(tasks, size, family_cost, release).map(Entry::Moved));
    }

    fn write_log(&mut self, at: Timestamp, task: &Task, mut text: String) {
        if self.log_bytes >= MAX_LOG_BYTES {
            return;
        }
        self.log_bytes += text.len() + size_of::<LogLine>();
        if self.log_bytes >= MAX_LOG_BYTES {
            text = format!("[the rest is left out: the tasks of one pack may log {} MiB]", MAX_LOG_BYTES >> 20);
        }
        self.log.push(LogLine { at, task: task.id, text });
    }
}

/// One second after the first failure, and twice as long after each further one.
fn back_off(failures: u32) -> Duration {
    Duration::from_secs(1 << (failures - 1).min(16)).min(MAX_BACK_OFF)
}
