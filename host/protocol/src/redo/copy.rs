//! Giving tasks the outcomes that they had before a redo, without running them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::time::Duration;

use super::earlier::EarlierRun;
use crate::commit::Entry;
use crate::pack::PackRef;
use crate::{
    Code, Commit, Content, Effects, Ended, Error, Job, JobHandle, Outcome, PackStats, Result, Step, Task, TaskId,
    TaskLog,
};

/// No further commit is read once the copied results take this much memory. The other tasks move to new packs.
const MAX_COPIED_BYTES: usize = 32 << 20;

/// What a worker does with a pack's tasks after a redo.
pub enum Copied {
    /// Commit these outcomes as the work of `code`. Some are copied, and the rest are [`Outcome::Unstarted`].
    Commit { code: Code, outcomes: Vec<(Task, Outcome)> },
    /// Run the tasks, because none has an outcome to copy.
    Run(Vec<Task>),
}

impl JobHandle {
    /// Looks for earlier outcomes of `tasks` that still hold. A commit records one version of the code, so only the
    /// outcomes of one version are copied at a time.
    ///
    /// Each task that is passed on refers to the very pack in which it last succeeded, or to none.
    pub async fn copy_earlier_outcomes(&self, job: &Job, mut tasks: Vec<Task>) -> Result<Copied> {
        let runs = self.earlier_runs(tasks.iter().filter_map(|task| Some((task.id, task.earlier?))).collect()).await?;
        let mut candidates = BTreeMap::<PackRef, HashMap<TaskId, &EarlierRun>>::new();
        for task in &mut tasks {
            let run = runs.get(&task.id);
            task.earlier = run.map(|run| run.pack);
            if let Some(run) = run
                && !job.discards(&run.code)
                && self.has_same_input(task, &run.task).await?
            {
                candidates.entry(run.pack).or_default().insert(task.id, run);
            }
        }

        let mut code = None;
        let mut copied = HashMap::new();
        let mut bytes = 0;
        for (pack, runs) in candidates {
            if bytes > MAX_COPIED_BYTES {
                break;
            }
            let commit = self.commit_of(pack.id()).await?;
            let Some(stats) = commit.tally.as_ref().filter(|stats| is_attributed(&commit, stats)) else { continue };
            if *code.get_or_insert_with(|| stats.code.clone()) != stats.code {
                continue;
            }
            for entry in &commit.entries {
                if let Entry::Done { task, results, then, .. } = entry
                    && let Some(run) = runs.get(task)
                {
                    let effects = self.effects_of(&commit, &run.task, results, then.clone()).await?;
                    bytes += effects.weight;
                    copied.insert(*task, self.ended_with(effects, &commit, stats, run));
                }
            }
        }

        let Some(code) = code else { return Ok(Copied::Run(tasks)) };
        let with_outcome = |task: Task| {
            let outcome = copied.remove(&task.id).map_or(Outcome::Unstarted, |ended| Outcome::Ended(Box::new(ended)));
            (task, outcome)
        };
        Ok(Copied::Commit { code, outcomes: tasks.into_iter().map(with_outcome).collect() })
    }

    /// Blobs are named by their hashes, so equal content has equal bytes. A rank's input includes the messages of the
    /// other ranks, which are not kept.
    async fn has_same_input(&self, task: &Task, earlier: &Task) -> Result<bool> {
        let is_same_step = task.origin == earlier.origin
            && task.payload == earlier.payload
            && task.is_final == earlier.is_final
            && task.rank.is_none()
            && earlier.rank.is_none();
        let (mut results, mut earlier_results) = match (&task.awaited, &earlier.awaited) {
            (None, None) => return Ok(is_same_step),
            (Some(awaited), Some(before)) if is_same_step => (self.results_of(awaited), self.results_of(before)),
            _ => return Ok(false),
        };
        loop {
            match futures::try_join!(results.next(), earlier_results.next()) {
                Ok((None, None)) => return Ok(true),
                Ok((result, before)) if result == before => {}
                // An invalid result is that of a child that failed.
                Ok(_) | Err(Error::Invalid(_)) => return Ok(false),
                Err(error) => return Err(error),
            }
        }
    }

    /// Rebuilds the effects of a run of `task` from its entry in `commit`.
    async fn effects_of(&self, commit: &Commit, task: &Task, results: &[Content], then: Range<u32>) -> Result<Effects> {
        let mut effects = Effects { results: results.to_vec(), ..Effects::default() };
        effects.weight = results.iter().map(Content::weight).sum();
        if let Some(attribution) = commit.attributions.get(&task.id) {
            effects.outputs = commit.outputs[attribution.outputs.clone()].to_vec();
        }
        for (_, successor) in self.successors(commit, task.id, then).await? {
            let Task { id, payload, phase, cost, rank, awaited, .. } = successor;
            effects.weight += payload.weight();
            if id == task.id {
                effects.checkpoint = Some(payload);
                effects.results_read = awaited.zip(task.awaited.as_ref()).map_or(0, |(next, own)| next.skip - own.skip);
            } else if id == task.id.join() {
                effects.join = Some(Step { payload, phase, cost, rank });
            } else {
                effects.children.push(Step { payload, phase, cost, rank });
            }
        }
        Ok(effects)
    }

    /// The run keeps its time, or else gets the mean of its phase, so that estimates from the new stats stay right.
    fn ended_with(&self, effects: Effects, commit: &Commit, stats: &PackStats, run: &EarlierRun) -> Ended {
        let task = &run.task;
        let mut journal = TaskLog::default();
        if let Some(attribution) = commit.attributions.get(&task.id) {
            journal.warnings = attribution.warnings.iter().map(|index| stats.warnings[*index].0.clone()).collect();
        }
        let phase = stats.phases.get(&task.phase).copied().unwrap_or_default();
        let runs = phase.done.max(1) as u32;
        let at = self.pool().env().now();
        let wall = run.seconds.map_or((phase.busy + phase.waiting) / runs, Duration::from_secs_f32);
        Ended { result: Ok(effects), journal, at, wall, busy: phase.busy / runs }
    }
}

/// Whether the commit says which task gave each output and warning. Those of the first release do not.
fn is_attributed(commit: &Commit, stats: &PackStats) -> bool {
    !commit.attributions.is_empty() || (commit.outputs.is_empty() && stats.warnings.is_empty())
}
