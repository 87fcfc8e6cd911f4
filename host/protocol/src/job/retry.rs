//! Retrying a job's failed tasks.

use std::collections::BTreeSet;
use std::time::Duration;

use super::handle::JobHandle;
use super::record::{Job, State, Unsent};
use super::spec::{Component, Limits};
use crate::commit::Entry;
use crate::{Error, PackId, PackStats, Result};

/// How to retry a job. A limit that is set replaces the job's own from then on.
#[derive(Debug, Clone, Copy, Default)]
pub struct RetryOptions {
    /// Keep what the code that failed has produced, even if it has been swapped out.
    pub keep_results: bool,
    pub memory_bytes: Option<u64>,
    pub timeout: Option<Duration>,
    pub attempts: Option<u32>,
    pub written_bytes: Option<u64>,
}

impl RetryOptions {
    /// Returns `limits` with the changes that these options ask for.
    pub fn applied_to(&self, limits: Limits) -> Limits {
        Limits {
            memory_bytes: self.memory_bytes.unwrap_or(limits.memory_bytes),
            timeout: self.timeout.unwrap_or(limits.timeout),
            attempts: self.attempts.unwrap_or(limits.attempts),
            written_bytes: self.written_bytes.unwrap_or(limits.written_bytes),
        }
    }
}

impl JobHandle {
    /// Runs the failed tasks again with a full set of attempts. In an open bag, their items start over.
    ///
    /// If the code that failed has been swapped out, its work is [redone](Self::redo) too.
    pub async fn retry(&self, options: RetryOptions) -> Result<Job> {
        let mut job = self.job().await?;
        if job.state == State::Cancelled {
            return Err(job.too_late("retry it"));
        }
        self.pool().check_exist(job.needed_jobs()).await?;
        let limits = options.applied_to(job.spec.limits);
        let replaced = if options.keep_results { Vec::new() } else { self.replaced_after_failing(&job).await? };
        if !replaced.is_empty() {
            job = self.start_redo(&job, &replaced, limits).await?;
            if !job.spec.is_open_bag {
                return Ok(job);
            }
            // The bag may also have items that failed under other code.
            job = self.job().await?;
            if self.unresolved_failures(&job, &self.pack_stats().await?).await?.is_empty() {
                return Ok(job);
            }
        }
        let retried = match job.state {
            State::Failed if job.is_idle() && !job.is_being_fed() => {
                return Err(job.too_late("retry it: no task failed, the job as a whole did"));
            }
            State::Failed => self.retry_parked(&job, limits).await?,
            State::Running | State::Done if job.spec.is_open_bag => self.retry_items(&job, limits).await?,
            _ => return Err(nothing_failed(&job)),
        };
        self.write_active_entry(&retried, retried.generation).await?;
        self.send_unsent(&retried).await?;
        Ok(retried)
    }

    /// Returns those of `pack_stats` that have failures which have not been retried.
    pub async fn unresolved_failures<'a>(
        &self,
        job: &Job,
        pack_stats: &'a [(PackId, PackStats)],
    ) -> Result<Vec<&'a (PackId, PackStats)>> {
        let mut failing: Vec<_> = pack_stats.iter().filter(|(_, stats)| stats.failed > 0).collect();
        if !job.spec.is_open_bag {
            failing.retain(|(_, stats)| stats.generation == job.generation || job.state == State::Cancelled);
        } else if job.generation > 0 && !failing.is_empty() {
            let batches = self.batches_after(job, None).await?;
            let retried: BTreeSet<_> = batches.iter().flat_map(|(_, batch)| &batch.retried_packs).collect();
            failing.retain(|(pack, _)| !retried.contains(pack));
        }
        Ok(failing)
    }

    /// The components of the code that failed which the job no longer has, and whose work has not been redone yet.
    async fn replaced_after_failing(&self, job: &Job) -> Result<Vec<Component>> {
        let pack_stats = self.current_pack_stats(job).await?;
        // If the job failed as a whole, any of its tasks may be the cause.
        let failing = match job.state == State::Failed && job.is_idle() {
            true => pack_stats.iter().collect(),
            false => self.unresolved_failures(job, &pack_stats).await?,
        };
        let components: BTreeSet<_> = failing.iter().flat_map(|(_, stats)| stats.code.components()).collect();
        let replaced = components.into_iter().filter(|it| !job.code.includes(it) && !job.has_discarded(it));
        Ok(replaced.cloned().collect())
    }

    /// Restarts a failed job, and lists its parked packs as unsent.
    async fn retry_parked(&self, failed: &Job, limits: Limits) -> Result<Job> {
        self.write_active_entry(failed, failed.generation + 1).await?;
        let restart = |job: &mut Job| {
            let is_unchanged = job.state == State::Failed && job.generation == failed.generation;
            if is_unchanged {
                job.restart(limits);
                job.unsent.push(Unsent::Parked(job.generation));
            }
            Ok(is_unchanged)
        };
        self.update_job(restart).await
    }

    /// Sends every parked pack that has not run, since an earlier retry may have been cut short by a new failure.
    pub(crate) async fn send_parked_before(&self, generation: u32) -> Result<()> {
        let pack_stats = self.pack_stats().await?;
        let committed: BTreeSet<_> = pack_stats.iter().map(|(pack, _)| *pack).collect();
        for (pack, _) in pack_stats.iter().filter(|(_, stats)| stats.failed > 0 && stats.generation < generation) {
            if let Some(mut commit) = self.find_commit(*pack).await? {
                commit.created.retain(|created| !committed.contains(&created.pack.id));
                self.send_parked(&commit).await?;
            }
        }
        Ok(())
    }

    /// Adds a batch that runs the failed items of an open bag again.
    async fn retry_items(&self, job: &Job, limits: Limits) -> Result<Job> {
        let mut items = BTreeSet::new();
        let mut packs = Vec::new();
        for (pack, _) in self.unresolved_failures(job, &self.pack_stats().await?).await? {
            packs.push(*pack);
            for entry in self.commit_of(*pack).await?.entries {
                if let Entry::Failed { item, .. } = entry {
                    items.extend(item);
                }
            }
        }
        if items.is_empty() {
            return Err(nothing_failed(job));
        }
        let (mut batch, mut tasks) = self.plan_rerun(&self.item_runs(job).await?, items).await?;
        batch.retried_packs = packs;
        // A failure may come from what an earlier task of the item did, so nothing is copied.
        tasks.iter_mut().for_each(|task| task.earlier = None);
        let slots = self.pool().live_slots().await?;
        let id = self.store_new_batch(&batch, tasks, slots).await?;
        self.write_active_entry(job, job.generation + 1).await?;
        let accept = |current: &mut Job| {
            let is_next = current.latest_batch == job.latest_batch && current.generation == job.generation;
            if is_next {
                current.restart(limits);
                current.accept(id, 0);
            }
            Ok(is_next)
        };
        let retried = self.update_job(accept).await?;
        if retried.generation == job.generation {
            return Err(Error::Invalid(format!("tasks were added to the bag {} just now: try again", job.id)));
        }
        Ok(retried)
    }
}

fn nothing_failed(job: &Job) -> Error {
    Error::Invalid(format!("job {} is {} and has no failed task to retry", job.id, job.state))
}
