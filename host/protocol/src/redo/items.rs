//! Redoing the items of an open bag that discarded code worked on.
//!
//! Other items keep their rows, which takers may already have. An item that is not finished is left for the search that
//! follows the completion of its batch, so that its old run and its new one never overlap.

use futures::{StreamExt, TryStreamExt, stream};

use super::item_runs::{ItemRuns, Items};
use crate::commit::Entry;
use crate::job::{Batch, READ_AHEAD};
use crate::{Job, JobHandle, PackId, Result, State, Unsent};

impl JobHandle {
    /// Carries out `request`, unless another process does so first. Returns the batch that the job accepted for it, whose
    /// packs are still to be sent.
    pub(crate) async fn redo_items(&self, request: Unsent) -> Result<Option<PackId>> {
        let mut job = self.job().await?;
        while job.state != State::Cancelled && job.unsent.contains(&request) {
            let runs = self.item_runs(&job).await?;
            let items = self.items_to_redo(&job, &runs).await?;
            if items.is_empty() {
                return self.drop_request(request).await.map(|()| None);
            }
            let (batch, tasks) = self.plan_rerun(&runs, items).await?;
            let id = self.store_new_batch(&batch, tasks, self.pool().live_slots().await?).await?;
            let accepted = self.accept_redo(request, job.generation, id, batch).await;
            if accepted.is_err() {
                self.clean_up_if_removed().await?;
            }
            job = accepted?;
            if job.unsent.contains(&Unsent::Batch(id)) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    async fn items_to_redo(&self, job: &Job, runs: &ItemRuns) -> Result<Items> {
        let searches: Vec<_> = runs.batches.iter().map(|batch| self.items_to_redo_in(job, runs, *batch)).collect();
        stream::iter(searches).buffered(READ_AHEAD).try_concat().await
    }

    /// The finished items whose latest run is in `batch`, and has an outcome from discarded code.
    async fn items_to_redo_in(&self, job: &Job, runs: &ItemRuns, batch: PackId) -> Result<Items> {
        let mut affected = Items::new();
        let mut unfinished = Items::new();
        let mut level = self.commit_of(batch).await?.created;
        while !level.is_empty() {
            let mut packs = self.paired_with_commits(std::mem::take(&mut level));
            while let Some((pack, commit)) = packs.try_next().await? {
                let Some(commit) = commit else {
                    unfinished.extend(self.tasks_of(&pack).await?.into_iter().filter_map(|task| task.item));
                    continue;
                };
                if commit.tally.is_some_and(|stats| job.discards(&stats.code)) {
                    affected.extend(commit.entries.into_iter().filter_map(|entry| match entry {
                        Entry::Done { item, .. } | Entry::Failed { item, .. } => item,
                        Entry::Moved(_) => None,
                    }));
                }
                level.extend(commit.created);
            }
        }
        affected.retain(|item| !unfinished.contains(item) && runs.is_latest(item, batch));
        Ok(affected)
    }

    /// Replaces `request` with the stored batch `id`, unless the request is gone or a retry has begun another
    /// generation. Returns the job's record afterwards.
    async fn accept_redo(&self, request: Unsent, generation: u32, id: PackId, mut batch: Batch) -> Result<Job> {
        let is_wanted = |job: &Job| job.unsent.contains(&request) && job.generation == generation;
        loop {
            let accept = |job: &mut Job| {
                let is_next = is_wanted(job) && job.latest_batch == batch.previous;
                if is_next {
                    job.unsent.retain(|unsent| *unsent != request);
                    job.accept(id, 0);
                }
                Ok(is_next)
            };
            let job = self.update_job(accept).await?;
            if !is_wanted(&job) {
                return Ok(job);
            }
            // A producer has added new items, so this batch only has to be linked after that producer's.
            batch.previous = job.latest_batch;
            self.store_batch(id, &batch).await?;
        }
    }

    /// Ends a search that found nothing, and with it the job if that was all that it waited for.
    async fn drop_request(&self, request: Unsent) -> Result<()> {
        let now = self.pool().env().now();
        let drop_request = |job: &mut Job| {
            let is_wanted = job.state != State::Cancelled && job.unsent.contains(&request);
            job.unsent.retain(|unsent| *unsent != request);
            if job.closed && job.is_idle() {
                job.finish(None, Ok(Vec::new()), now);
            }
            Ok(is_wanted)
        };
        self.update_job_with_folders(drop_request).await.map(drop)
    }
}
