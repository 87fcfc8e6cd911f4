//! Batches: the groups in which clients add tasks to a job. A batch is stored first, and is accepted once the job's
//! record refers to it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::handle::JobHandle;
use super::record::{Job, Unsent};
use crate::commit::{Entry, NewPacks, Release};
use crate::format::layout::key;
use crate::pack::{Link, PackSize, total_cost};
use crate::{Commit, Content, Error, PackId, PhaseStats, Result, Task};

/// A job's batches form a linked list, newest first. A batch's packs are in the commit with the same id.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub previous: Option<PackId>,
    /// The ids of the new tasks, encoded.
    pub tasks: Content,
    /// Items that this batch runs again, whose earlier rows it replaces.
    pub retried_items: BTreeSet<Arc<str>>,
    /// The packs in which those items failed.
    pub retried_packs: Vec<PackId>,
    /// What the earlier runs of those items added to each pack's stats.
    #[serde(default)]
    pub deductions: BTreeMap<PackId, Deduction>,
    /// The [round](Job::round) that the batch belongs to.
    #[serde(default)]
    pub round: u32,
}

/// The part of one pack's stats that no longer counts.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Deduction {
    /// Only the counts and costs are set.
    pub phases: BTreeMap<Arc<str>, PhaseStats>,
    pub final_results: u64,
    /// Indices in the pack's warnings, once for each time that the warning was given.
    pub warnings: Vec<usize>,
}

impl JobHandle {
    /// Returns the batches after `known`, up to the job's latest, oldest first.
    pub(crate) async fn batches_after(&self, job: &Job, known: Option<PackId>) -> Result<Vec<(PackId, Batch)>> {
        let mut batches = Vec::new();
        let mut next = job.latest_batch;
        let mut scanned = HashMap::new();
        // When every batch is needed, one scan replaces a request for each.
        if known.is_none() && next.is_some() {
            scanned.extend(self.work_rows().scan::<Batch>(key::BATCH).await?);
        }
        while let Some(id) = next.filter(|id| Some(*id) != known) {
            let batch = match scanned.remove(&id.to_string()) {
                None => self.work_rows().get(&format!("{}{id}", key::BATCH)).await?,
                found => found,
            };
            let Some(batch) = batch else {
                self.job().await?;
                return Err(Error::Invalid(format!(
                    "the tasks of job {} were not kept: run it with --keep",
                    self.id()
                )));
            };
            next = batch.previous;
            batches.push((id, batch));
        }
        batches.reverse();
        Ok(batches)
    }

    /// Stores a batch and the packs of its tasks, and returns its id. The job has not accepted it yet.
    pub(crate) async fn store_new_batch(&self, batch: &Batch, tasks: Vec<Task>, slots: usize) -> Result<PackId> {
        let id = PackId(self.pool().env().random());
        let link = Link::Batch(id);
        let size = PackSize::untimed(&tasks, slots);
        let cost = total_cost(&tasks);
        let mut new_packs = NewPacks::new(id, link, batch.round);
        let entries = new_packs.add(tasks, size, cost, Release::After(Duration::ZERO)).map(Entry::Moved).collect();
        let created = new_packs.store(self).await?;
        let commit = Commit {
            id,
            link,
            nonce: 0,
            entries,
            created,
            tally: None,
            log: Vec::new(),
            outputs: Vec::new(),
            seconds: Vec::new(),
            further_errors: Vec::new(),
            attributions: BTreeMap::new(),
            reuse_keys: Vec::new(),
            reused: BTreeSet::new(),
        };
        // Wait for both even if one fails: a write still in flight could land after the job has been cleaned up.
        let (committed, stored) = futures::join!(self.commit(&commit), self.store_batch(id, batch));
        committed.and(stored).map(|()| id)
    }

    pub(crate) async fn store_batch(&self, id: PackId, batch: &Batch) -> Result<()> {
        self.work_rows().put(&format!("{}{id}", key::BATCH), batch).await
    }
}

impl Job {
    /// Makes a stored batch the latest one, and lists its packs as unsent.
    pub(crate) fn accept(&mut self, batch: PackId, new_tasks: u64) {
        self.latest_batch = Some(batch);
        self.outstanding.push(batch);
        self.unsent.push(Unsent::Batch(batch));
        self.added += new_tasks;
    }
}
