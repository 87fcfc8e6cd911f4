//! The result of a comparison.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use taskbag_protocol::TaskId;
use utoipa::ToSchema;

use super::diff::Difference;

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    /// The component that the job uses now.
    pub current: String,
    pub candidate: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// The counts of each phase in the sample.
    pub phases: Vec<PhaseCounts>,
    /// The largest distance between two numbers that differ, as a fraction of the larger one.
    #[schema(required)]
    pub largest_change: Option<f64>,
    /// Summed over the tasks that succeeded with both.
    pub current_cpu_seconds: f64,
    pub candidate_cpu_seconds: f64,
    /// The candidate's time divided by the current code's, if any task succeeded with both.
    #[schema(required)]
    pub cpu_ratio: Option<f64>,
    /// One page of the tasks that were not the same: failures first, then the largest changes.
    pub findings: Vec<Finding>,
    /// The offset of the next page of findings, if there is one.
    #[schema(required)]
    pub next_offset: Option<usize>,
}

/// Each sampled task is counted in one of `same`, `differ`, `failed`, `fixed` and `inconclusive`.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub sampled: usize,
    pub same: usize,
    /// Those of `same` whose bytes differ, but whose measures agree.
    pub within_tolerance: usize,
    pub differ: usize,
    /// Tasks that fail with the candidate.
    pub failed: usize,
    /// Tasks that fail only with the current code.
    pub fixed: usize,
    /// Tasks for which the current code does not do the same each time.
    pub inconclusive: usize,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PhaseCounts {
    #[schema(value_type = String)]
    pub phase: Arc<str>,
    #[serde(flatten)]
    pub counts: Counts,
}

/// How the candidate did on one task. The worst comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Failed,
    Differs,
    Inconclusive,
    Fixed,
    WithinTolerance,
    Same,
}

/// How the outcome of one task compares.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Finding {
    #[schema(value_type = String)]
    pub task: TaskId,
    /// In an open bag, the id of the item that the task descends from.
    pub item: Value,
    #[schema(value_type = String)]
    pub phase: Arc<str>,
    pub verdict: Verdict,
    pub detail: String,
    /// The number of places in which the outputs differ.
    pub difference_count: u64,
    /// The first few of them: numbers first, the largest change first.
    pub differences: Vec<Difference>,
}

impl Finding {
    pub(super) fn largest_change(&self) -> Option<f64> {
        self.differences.first()?.change
    }
}

impl Comparison {
    pub(super) fn count(&mut self, finding: &Finding) {
        self.counts.add(finding.verdict);
        let known = self.phases.iter().position(|counts| counts.phase == finding.phase);
        let index = known.unwrap_or_else(|| {
            self.phases.push(PhaseCounts { phase: finding.phase.clone(), counts: Counts::default() });
            self.phases.len() - 1
        });
        self.phases[index].counts.add(finding.verdict);
        if finding.largest_change() > self.largest_change {
            self.largest_change = finding.largest_change();
        }
    }
}

impl Counts {
    fn add(&mut self, verdict: Verdict) {
        self.sampled += 1;
        match verdict {
            Verdict::Failed => self.failed += 1,
            Verdict::Differs => self.differ += 1,
            Verdict::Inconclusive => self.inconclusive += 1,
            Verdict::Fixed => self.fixed += 1,
            Verdict::Same => self.same += 1,
            Verdict::WithinTolerance => {
                self.same += 1;
                self.within_tolerance += 1;
            }
        }
    }
}
