//! Planning a batch that replaces the latest runs of some of an open bag's items.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use crate::commit::{Created, Entry};
use crate::job::{Batch, Deduction, READ_AHEAD};
use crate::{Commit, Job, JobHandle, Pack, PackId, Result, Task};

/// Items' ids, as JSON.
pub(crate) type Items = BTreeSet<Arc<str>>;

/// Which batch has the latest run of each item.
pub(crate) struct ItemRuns {
    /// All the bag's batches, oldest first.
    pub batches: Vec<PackId>,
    /// The last batch of each item that has been run again.
    rerun_in: HashMap<Arc<str>, PackId>,
}

impl ItemRuns {
    /// Whether `batch`, which holds `item`, is the last to do so.
    pub fn is_latest(&self, item: &str, batch: PackId) -> bool {
        self.rerun_in.get(item).is_none_or(|latest| *latest == batch)
    }
}

impl JobHandle {
    pub(crate) async fn item_runs(&self, job: &Job) -> Result<ItemRuns> {
        let mut runs = ItemRuns { batches: Vec::new(), rerun_in: HashMap::new() };
        for (id, batch) in self.batches_after(job, None).await? {
            runs.batches.push(id);
            runs.rerun_in.extend(batch.retried_items.into_iter().map(|item| (item, id)));
        }
        Ok(runs)
    }

    /// Returns a batch that runs `items` again, and its tasks. Each task refers to its latest run.
    pub(crate) async fn plan_rerun(&self, runs: &ItemRuns, items: Items) -> Result<(Batch, Vec<Task>)> {
        let mut batch = Batch { previous: runs.batches.last().copied(), ..Batch::default() };
        let mut tasks = Vec::new();
        for &old in &runs.batches {
            let is_rerun = |item: &Option<Arc<str>>| {
                item.as_ref().is_some_and(|item| items.contains(item) && runs.is_latest(item, old))
            };
            let is_replaced = |item: &Arc<str>| items.contains(item) || !runs.is_latest(item, old);
            let commit = self.commit_of(old).await?;
            let mut level = Vec::new();
            for (index, created) in (0..).zip(&commit.created) {
                let mut found = self.created_tasks(&commit, index..index + 1).await?;
                found.retain(|(_, task)| is_rerun(&task.item));
                if !found.is_empty() {
                    level.push(created.clone());
                }
                tasks.extend(found.into_iter().map(|(pack, task)| Task { earlier: Some(pack), ..task }));
            }
            while !level.is_empty() {
                let mut packs = self.paired_with_commits(std::mem::take(&mut level));
                while let Some((pack, commit)) = packs.try_next().await? {
                    let Some(commit) = commit else { continue };
                    let deduction = self.deduction(&pack, &commit, &is_rerun).await?;
                    if !deduction.phases.is_empty() {
                        batch.deductions.insert(commit.id, deduction);
                    }
                    let failed = failed_items(&commit);
                    if !failed.is_empty() && failed.into_iter().all(is_replaced) {
                        batch.retried_packs.push(commit.id);
                    }
                    level.extend(commit.created);
                }
            }
        }
        batch.retried_items = items;
        Ok((batch, tasks))
    }

    /// Pairs each pack with its commit, if it has one yet.
    pub(super) fn paired_with_commits(&self, packs: Vec<Created>) -> BoxStream<'_, Result<(Pack, Option<Commit>)>> {
        let pair =
            move |Created { pack, .. }| async move { self.find_commit(pack.id).await.map(|commit| (pack, commit)) };
        stream::iter(packs).map(pair).buffered(READ_AHEAD).boxed()
    }

    /// What the successful tasks of the items that are run again added to the stats of `pack`.
    async fn deduction(
        &self,
        pack: &Pack,
        commit: &Commit,
        is_rerun: &(impl Fn(&Option<Arc<str>>) -> bool + Sync),
    ) -> Result<Deduction> {
        let tasks = self.tasks_of(pack).await?.into_iter().filter(|task| is_rerun(&task.item));
        let tasks: HashMap<_, _> = tasks.map(|task| (task.id, task)).collect();
        let mut deduction = Deduction::default();
        for entry in &commit.entries {
            let Entry::Done { task, results, then, .. } = entry else { continue };
            let Some(task) = tasks.get(task) else { continue };
            if task.is_final {
                deduction.final_results += results.len() as u64;
            }
            deduction.warnings.extend(commit.attributions.get(&task.id).iter().flat_map(|it| &it.warnings));
            let successors = self.successors(commit, task.id, then.clone()).await?;
            let own_phase = deduction.phases.entry(task.phase.clone()).or_default();
            if successors.first().is_some_and(|(_, next)| next.id == task.id) {
                // A checkpoint neither finishes a task nor creates one.
                continue;
            }
            own_phase.count_done(task.cost, commit.reused.contains(&task.id));
            for (_, successor) in successors {
                let phase = deduction.phases.entry(successor.phase).or_default();
                phase.created += 1;
                phase.created_cost += f64::from(successor.cost);
            }
        }
        Ok(deduction)
    }
}

fn failed_items(commit: &Commit) -> Vec<&Arc<str>> {
    let failed = commit.entries.iter().filter_map(|entry| match entry {
        Entry::Failed { item, .. } => item.as_ref(),
        Entry::Done { .. } | Entry::Moved(_) => None,
    });
    failed.collect()
}
