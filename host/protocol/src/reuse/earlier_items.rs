//! The outcomes of the items of earlier open bags.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::outcome::{EarlierOutcome, is_reproducible};
use crate::commit::Entry;
use crate::content::BlobCopier;
use crate::format::layout::key;
use crate::id::ReuseKey;
use crate::pack::Awaited;
use crate::{Code, Commit, Content, JobHandle, PackId, Result, TaskId};

/// Neighbouring items were mostly in one pack, so a few commits are enough.
const CACHED_COMMITS: usize = 4;
/// An item whose results take more memory than this runs again.
const MAX_RESULT_BYTES: usize = 256 << 20;

/// Finds items by their keys.
#[derive(Default)]
pub(super) struct EarlierItems {
    bags: Vec<JobHandle>,
    /// For each key, an index in `bags` and the pack in which the item's own task succeeded.
    places: HashMap<ReuseKey, (usize, PackId)>,
    /// The most recently read comes last.
    commits: Mutex<VecDeque<Arc<IndexedCommit>>>,
}

struct IndexedCommit {
    commit: Commit,
    /// The index of each successful task's entry.
    entries: HashMap<TaskId, usize>,
}

impl EarlierItems {
    /// Adds the items that no bag added before has.
    pub async fn add_bag(&mut self, bag: JobHandle) -> Result<()> {
        for (pack, keys) in bag.work_rows().scan_skipping_damage::<Vec<ReuseKey>>(key::REUSE).await? {
            let place = (self.bags.len(), pack.parse()?);
            for key in keys.into_iter().flatten() {
                self.places.entry(key).or_insert(place);
            }
        }
        self.bags.push(bag);
        Ok(())
    }

    /// Returns the outcome of the item, with its blobs copied, if all its tasks succeeded and `code` would do the same.
    pub async fn outcome(
        &self,
        key: ReuseKey,
        task: TaskId,
        code: &Code,
        copier: &BlobCopier,
    ) -> Result<Option<EarlierOutcome>> {
        let Some(&(bag, pack)) = self.places.get(&key) else { return Ok(None) };
        let bag = &self.bags[bag];
        let Some(indexed) = self.commit(bag, pack).await? else { return Ok(None) };
        let commit = &indexed.commit;
        let entry = indexed.entries.get(&task).map(|index| &commit.entries[*index]);
        let stats = commit.tally.as_ref().filter(|stats| stats.code.digests() == code.digests());
        let (Some(Entry::Done { results, then, .. }), Some(stats)) = (entry, stats) else { return Ok(None) };

        let mut outcome = EarlierOutcome { results: results.clone(), ..EarlierOutcome::default() };
        if let Some(attribution) = commit.attributions.get(&task) {
            outcome.outputs = commit.outputs[attribution.outputs.clone()].to_vec();
            outcome.warnings = attribution.warnings.iter().map(|index| stats.warnings[*index].0.clone()).collect();
        }
        let successors = bag.successors(commit, task, then.clone()).await?;
        let packs = successors.into_iter().map(|(pack, _)| pack.id()).collect();
        if !add_descendants(&mut outcome, bag, packs, code).await?
            || !add_later_results(&mut outcome, bag, pack, then.clone()).await?
        {
            return Ok(None);
        }
        copier.copy(bag.folder(), &outcome.contents().cloned().collect()).await?;
        Ok(Some(outcome))
    }

    async fn commit(&self, bag: &JobHandle, pack: PackId) -> Result<Option<Arc<IndexedCommit>>> {
        let mut commits = self.commits.lock().await;
        if let Some(cached) = commits.iter().find(|cached| cached.commit.id == pack) {
            return Ok(Some(cached.clone()));
        }
        let Some(commit) = bag.find_commit(pack).await? else { return Ok(None) };
        let entries = commit.entries.iter().enumerate().filter_map(|(index, entry)| match entry {
            Entry::Done { task, .. } => Some((*task, index)),
            Entry::Moved(_) | Entry::Failed { .. } => None,
        });
        let indexed = Arc::new(IndexedCommit { entries: entries.collect(), commit });
        if commits.len() == CACHED_COMMITS {
            commits.pop_front();
        }
        commits.push_back(indexed.clone());
        Ok(Some(indexed))
    }
}

/// Adds the outputs and warnings of `packs` and of all that follow from them, which hold the tasks of no other item.
/// Returns false unless all of them succeeded and are reproducible.
async fn add_descendants(
    outcome: &mut EarlierOutcome,
    bag: &JobHandle,
    mut packs: BTreeSet<PackId>,
    code: &Code,
) -> Result<bool> {
    while let Some(pack) = packs.pop_first() {
        let Some(Commit { tally: Some(stats), outputs, created, .. }) = bag.find_commit(pack).await? else {
            return Ok(false);
        };
        if stats.failed > 0 || !is_reproducible(&stats, code) {
            return Ok(false);
        }
        outcome.outputs.extend(outputs);
        outcome.add_warnings_of(&stats);
        packs.extend(created.iter().map(|created| created.pack.id));
    }
    Ok(true)
}

/// Adds the results of the packs that `owner` created at these indices. Returns false if they are too large.
async fn add_later_results(
    outcome: &mut EarlierOutcome,
    bag: &JobHandle,
    owner: PackId,
    packs: Range<u32>,
) -> Result<bool> {
    let mut results = bag.results_of(&Awaited { owner, packs, skip: 0 });
    let mut bytes = 0;
    while let Some(result) = results.next().await? {
        bytes += result.weight() + size_of::<Content>();
        if bytes > MAX_RESULT_BYTES {
            return Ok(false);
        }
        outcome.results.push(result);
    }
    Ok(true)
}
