//! Estimating how long tasks should take, so that workers can recognise stragglers.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::format::layout::key;
use crate::{JobHandle, PackStats, PhaseStats, Result, WorkerId};

/// Every worker reads pack stats from the job's one partition. To bound that load, each may read its share of this many
/// rows, and a larger sample makes the next one smaller.
const MAX_STATS_READ_BY_POOL: usize = 16_384;
const MIN_STATS_READ_LIMIT: usize = 32;

/// The expected time for one unit of cost in each phase of a job, in seconds, including waiting. It tends to
/// overestimate.
#[derive(Debug, Clone, Default)]
pub struct PhaseTimes {
    seconds: BTreeMap<Arc<str>, f64>,
    /// The length of the id prefix that selects the next sample of packs. Ids are random, so each hexadecimal digit
    /// divides the sample by 16.
    prefix_length: usize,
}

impl PhaseTimes {
    /// The expected time of a task of this cost. Returns None if no task of the phase has been seen to finish.
    pub fn seconds(&self, phase: &str, cost: f64) -> Option<f64> {
        Some(self.seconds.get(phase)? * cost).filter(|seconds| *seconds > 0.0)
    }

    fn from_stats<'a>(pack_stats: impl Iterator<Item = &'a PackStats>, prefix_length: usize) -> Self {
        // For each phase: its totals, and the seconds per unit of cost of each pack's longest run.
        let mut phases = BTreeMap::<Arc<str>, (PhaseStats, Vec<f64>)>::new();
        for (name, phase) in pack_stats.flat_map(|stats| &stats.phases) {
            let (total, slowest) = phases.entry(name.clone()).or_default();
            *total += *phase;
            if phase.done_cost > 0.0 {
                slowest.push(phase.longest.as_secs_f64() * (phase.done - phase.reused) as f64 / phase.done_cost);
            }
        }
        let mut seconds = BTreeMap::new();
        for (name, (total, mut slowest)) in phases {
            slowest.sort_by(f64::total_cmp);
            let Some(median) = slowest.get(slowest.len() / 2) else { continue };
            // The mean also covers the earlier runs of tasks that checkpoint.
            let mean = total.busy.as_secs_f64() / total.done_cost;
            seconds.insert(name, median.max(mean));
        }
        Self { seconds, prefix_length }
    }
}

impl JobHandle {
    /// Estimates the times from a sample of the pack stats of all workers except `without`. The sample is a smaller
    /// share of the packs when the pool has more `slots`, or when the `earlier` estimate found many.
    pub async fn phase_times(
        &self,
        without: WorkerId,
        slots: usize,
        earlier: Option<&PhaseTimes>,
    ) -> Result<PhaseTimes> {
        let length_for_slots = (slots.max(2) / 2).ilog(16) as usize;
        let prefix_length = earlier.map_or(0, |earlier| earlier.prefix_length).max(length_for_slots);
        let prefix = format!("{}{}", key::PACK_STATS, "0".repeat(prefix_length));
        let pack_stats = self.permanent_rows().readable_values::<PackStats>(&prefix).await?;
        let is_too_many = pack_stats.len() > (MAX_STATS_READ_BY_POOL / slots.max(1)).max(MIN_STATS_READ_LIMIT);
        let others = pack_stats.iter().filter(|stats| stats.worker != without);
        Ok(PhaseTimes::from_stats(others, prefix_length + usize::from(is_too_many)))
    }
}
