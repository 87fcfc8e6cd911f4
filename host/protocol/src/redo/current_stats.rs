//! A job's pack stats, without the work that a redo or a retry has replaced.

use std::collections::HashMap;

use crate::job::Deduction;
use crate::{Job, JobHandle, PackId, PackStats, Result};

impl JobHandle {
    /// Like [`pack_stats`](Self::pack_stats), but each task counts once, however often it has been redone.
    pub async fn current_pack_stats(&self, job: &Job) -> Result<Vec<(PackId, PackStats)>> {
        let mut pack_stats = self.pack_stats().await?;
        pack_stats.retain(|(_, stats)| stats.round == job.round);
        if job.spec.is_open_bag && job.generation > 0 {
            let mut by_pack: HashMap<_, _> = pack_stats.iter_mut().map(|(pack, stats)| (*pack, stats)).collect();
            for (_, batch) in self.batches_after(job, None).await? {
                for (pack, deduction) in &batch.deductions {
                    if let Some(stats) = by_pack.get_mut(pack) {
                        deduct(stats, deduction);
                    }
                }
            }
            for stats in by_pack.into_values() {
                stats.warnings.retain(|(_, count)| *count > 0);
            }
        }
        Ok(pack_stats)
    }
}

/// Each task is deducted once, by the batch that replaces its run, so no count falls below zero.
fn deduct(stats: &mut PackStats, deduction: &Deduction) {
    for (name, deducted) in &deduction.phases {
        let phase = stats.phase(name);
        phase.created -= deducted.created;
        phase.created_cost -= deducted.created_cost;
        phase.done -= deducted.done;
        phase.reused -= deducted.reused;
        phase.done_cost -= deducted.done_cost;
    }
    stats.final_results -= deduction.final_results;
    for index in &deduction.warnings {
        stats.warnings[*index].1 -= 1;
    }
}
