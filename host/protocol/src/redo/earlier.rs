//! Finding the run that a task had before a redo, and the tasks that followed from that run.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use crate::commit::Entry;
use crate::pack::PackRef;
use crate::{Code, Commit, Error, JobHandle, Outcome, Pack, Result, Task, TaskId};

/// A successful run of a task.
pub(super) struct EarlierRun {
    /// The pack whose commit has the outcome.
    pub pack: PackRef,
    /// The task as it was then.
    pub task: Task,
    pub code: Arc<Code>,
    /// The run's elapsed time. Commits of the first release do not have it.
    pub seconds: Option<f32>,
}

/// The ids to look for in each pack.
type Wanted = BTreeMap<PackRef, BTreeSet<TaskId>>;

impl JobHandle {
    /// Finds the latest successful run of each task, starting from the pack that is given with its id.
    pub(super) async fn earlier_runs(&self, tasks: Vec<(TaskId, PackRef)>) -> Result<HashMap<TaskId, EarlierRun>> {
        let mut wanted = Wanted::new();
        for (id, pack) in tasks {
            wanted.entry(pack).or_default().insert(id);
        }
        let mut found = HashMap::new();
        // Each turn of this loop goes back one redo.
        while !wanted.is_empty() {
            let mut searches = self.read_packs(std::mem::take(&mut wanted)).await?;
            while let Some((place, pack, ids)) = searches.pop() {
                let mut tasks = self.tasks_by_id(&pack, &ids).await?;
                if tasks.is_empty() {
                    continue;
                }
                let mut without_success = Vec::new();
                if let Some(commit @ Commit { tally: Some(stats), .. }) = &self.find_commit(pack.id).await? {
                    let code = Arc::new(stats.code.clone());
                    let mut moved = Vec::new();
                    for entry in &commit.entries {
                        match *entry {
                            Entry::Done { task: id, .. } => {
                                let run = |(index, task): (usize, Task)| {
                                    let seconds = commit.seconds.get(index).copied().flatten();
                                    (id, EarlierRun { pack: place, task, code: code.clone(), seconds })
                                };
                                found.extend(tasks.remove(&id).map(run));
                            }
                            Entry::Failed { task: id, .. } => without_success.extend(tasks.remove(&id)),
                            Entry::Moved(index) => moved.push(index),
                        }
                    }
                    // The commit does not say which of its new packs each of the other tasks moved to.
                    let ids: Arc<BTreeSet<_>> = Arc::new(tasks.into_keys().collect());
                    for index in moved.into_iter().filter(|_| !ids.is_empty()) {
                        let place = PackRef { owner: pack.id, index };
                        searches.push((place, created_pack(commit, index)?.clone(), ids.clone()));
                    }
                } else {
                    without_success.extend(tasks.into_values());
                }
                for (_, task) in without_success {
                    if let Some(earlier) = task.earlier {
                        wanted.entry(earlier).or_default().insert(task.id);
                    }
                }
            }
        }
        Ok(found)
    }

    /// Returns, for the tasks that follow from the successes among `outcomes`, the packs that held them before the redo.
    ///
    /// [`copy_earlier_outcomes`](Self::copy_earlier_outcomes) must have passed the tasks on.
    pub async fn earlier_successors(&self, outcomes: &[(Task, Outcome)]) -> Result<HashMap<TaskId, PackRef>> {
        let mut wanted = Wanted::new();
        let mut checkpointed = BTreeSet::new();
        for (task, outcome) in outcomes {
            let (Some(pack), Outcome::Ended(ended)) = (task.earlier, outcome) else { continue };
            let Ok(effects) = &ended.result else { continue };
            if effects.checkpoint.is_some() {
                checkpointed.insert(task.id);
            } else if effects.children.is_empty() && effects.join.is_none() {
                continue;
            }
            wanted.entry(pack).or_default().insert(task.id);
        }
        let mut packs = HashMap::new();
        while let Some((pack, ids)) = wanted.pop_first() {
            let commit = self.commit_of(pack.id()).await?;
            for entry in &commit.entries {
                let Entry::Done { task: id, then, .. } = entry else { continue };
                if !ids.contains(id) {
                    continue;
                }
                for (place, successor) in self.successors(&commit, *id, then.clone()).await? {
                    if successor.id != *id || checkpointed.contains(id) {
                        packs.insert(successor.id, place);
                    } else if let Some(run) = self.earlier_runs(vec![(*id, place)]).await?.remove(id) {
                        // Only the earlier run stopped at a checkpoint, so its children come from a later one.
                        wanted.entry(run.pack).or_default().insert(*id);
                    }
                }
            }
        }
        Ok(packs)
    }

    /// The tasks that a run of the task `id` created, with their packs: its join and then its children, or else the task
    /// itself at a checkpoint. `then` is from the run's entry in `commit`.
    pub(crate) async fn successors(
        &self,
        commit: &Commit,
        id: TaskId,
        then: Range<u32>,
    ) -> Result<Vec<(PackRef, Task)>> {
        let mut tasks = self.created_tasks(commit, then).await?;
        if let [(_, Task { id: join, awaited: Some(awaited), .. })] = &tasks[..]
            && *join == id.join()
        {
            let children = self.created_tasks(commit, awaited.packs.clone()).await?;
            tasks.extend(children);
        }
        Ok(tasks)
    }

    /// The tasks of the packs that `commit` created at these indices.
    pub(super) async fn created_tasks(&self, commit: &Commit, indices: Range<u32>) -> Result<Vec<(PackRef, Task)>> {
        let mut tasks = Vec::new();
        for index in indices {
            let place = PackRef { owner: commit.id, index };
            tasks.extend(self.tasks_of(created_pack(commit, index)?).await?.into_iter().map(|task| (place, task)));
        }
        Ok(tasks)
    }

    /// The tasks of `pack` that have these ids, each with its index in the pack.
    async fn tasks_by_id(&self, pack: &Pack, ids: &BTreeSet<TaskId>) -> Result<HashMap<TaskId, (usize, Task)>> {
        let tasks = self.tasks_of(pack).await?.into_iter().enumerate();
        Ok(tasks.filter(|(_, task)| ids.contains(&task.id)).map(|(index, task)| (task.id, (index, task))).collect())
    }

    async fn read_packs(&self, wanted: Wanted) -> Result<Vec<(PackRef, Pack, Arc<BTreeSet<TaskId>>)>> {
        let mut packs = Vec::new();
        let mut last_owner: Option<Commit> = None;
        for (place, ids) in wanted {
            let owner = match last_owner.take().filter(|commit| commit.id == place.owner) {
                Some(commit) => commit,
                None => self.commit_of(place.owner).await?,
            };
            packs.push((place, created_pack(&owner, place.index)?.clone(), Arc::new(ids)));
            last_owner = Some(owner);
        }
        Ok(packs)
    }
}

fn created_pack(commit: &Commit, index: u32) -> Result<&Pack> {
    let missing = || Error::Damaged(format!("pack {} created no pack {index}", commit.id));
    commit.created.get(index as usize).map(|created| &created.pack).ok_or_else(missing)
}
