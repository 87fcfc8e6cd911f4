//! Choosing which of a group of similar tasks to run, and estimating the whole group from those.

use std::collections::{BTreeMap, VecDeque};

use taskbag_protocol::{Content, Task};

use crate::profile::Profile;
use crate::subtree::Subtree;

/// The multiples of this number, modulo 1, are spread evenly over 0..1 however many are taken.
const GOLDEN_RATIO_FRACTION: f64 = 0.618_033_988_749_895;
const MIN_SAMPLED: usize = 3;
const MAX_SAMPLED: usize = 4096;
/// The fraction of a group's CPU time that its sample may use.
const BUDGET_FRACTION: f64 = 0.03;
/// Sampling stops once the standard error is this fraction of the estimate.
const TARGET_RELATIVE_ERROR: f64 = 0.01;
/// The standard error of a smaller sample is not trusted.
const MIN_SAMPLED_FOR_ERROR: usize = 16;
/// Tasks that compute for less than this fraction of their time are sampled concurrently.
const MOSTLY_WAITING_CPU_FRACTION: f64 = 0.25;
const MOSTLY_WAITING_BATCH: usize = 256;

/// Consecutive children of one task, normally of one phase.
pub(crate) struct SiblingGroup {
    pub tasks: Vec<Task>,
    /// The total cost of the tasks up to and including each one.
    cumulative_costs: Vec<f64>,
    /// How many times the group occurs in the job for each time in the sample.
    repeats: f64,
    draws: usize,
    /// By index in `tasks`.
    sampled: BTreeMap<usize, Subtree>,
}

impl SiblingGroup {
    /// `tasks` must not be empty.
    pub fn new(tasks: Vec<Task>, repeats: f64) -> Self {
        // Even a task with a cost hint of zero takes some time to start.
        let mean_cost = tasks.iter().map(|task| f64::from(task.cost)).sum::<f64>() / tasks.len() as f64;
        let min_cost = if mean_cost > 0.0 { mean_cost / 100.0 } else { 1.0 };
        let cumulative_costs = tasks.iter().scan(0.0, |total, task| {
            *total += f64::from(task.cost).max(min_cost);
            Some(*total)
        });
        Self { cumulative_costs: cumulative_costs.collect(), tasks, repeats, draws: 0, sampled: BTreeMap::new() }
    }

    pub fn is_fully_sampled(&self) -> bool {
        self.sampled.len() == self.tasks.len()
    }

    /// Whether sampling can stop. When time is short, one task is enough.
    pub fn has_enough(&self, is_short_of_time: bool) -> bool {
        let count = self.sampled.len();
        if self.is_fully_sampled() || (count > 0 && is_short_of_time) {
            return true;
        }
        if count < MIN_SAMPLED {
            return false;
        }
        let is_precise = count >= MIN_SAMPLED_FOR_ERROR && self.relative_error() <= TARGET_RELATIVE_ERROR;
        let total = self.estimate().total();
        let budget = BUDGET_FRACTION * self.repeats * total.computing.max(total.waiting / 8.0);
        let seconds_with_one_more = self.sampling_seconds() * (count + 1) as f64 / count as f64;
        is_precise || seconds_with_one_more >= budget || count >= MAX_SAMPLED
    }

    /// Returns how many tasks to draw next, and whether to run them concurrently.
    ///
    /// Ranks must run concurrently, and tasks that mostly wait can.
    pub fn next_batch(&self) -> (usize, bool) {
        if self.tasks[0].rank.is_some() {
            return (self.tasks.len(), true);
        }
        let sampled = self.sampled_profile().total();
        if sampled.computing < MOSTLY_WAITING_CPU_FRACTION * sampled.seconds() {
            (MOSTLY_WAITING_BATCH, true)
        } else {
            (1 + self.sampled.len() / 8, false)
        }
    }

    /// Returns the indexes of up to `count` tasks that have not run. A task's chance is proportional to its cost.
    pub fn draw(&mut self, count: usize) -> Vec<usize> {
        let mut drawn = Vec::new();
        while drawn.len() < count.min(self.tasks.len() - self.sampled.len()) {
            let point = (0.5 + GOLDEN_RATIO_FRACTION * self.draws as f64).fract() * self.total_cost();
            self.draws += 1;
            let hit = self.cumulative_costs.partition_point(|cost| *cost <= point);
            // If that task has been drawn before, take the next one that has not.
            let is_new = |index: &usize| !self.sampled.contains_key(index) && !drawn.contains(index);
            drawn.extend((hit..self.tasks.len()).chain(0..hit).find(is_new));
        }
        drawn
    }

    pub fn record(&mut self, index: usize, subtree: Subtree) {
        self.sampled.insert(index, subtree);
    }

    /// Drops the subtrees that used substitute results, so that they can be sampled again in full.
    pub fn forget_inexact(&mut self) {
        self.sampled.retain(|_, subtree| !subtree.is_inexact);
    }

    /// The CPU time that sampling the group has taken.
    pub fn sampling_seconds(&self) -> f64 {
        self.sampled.values().map(|subtree| subtree.sampling_seconds).sum()
    }

    /// See [`Subtree::is_inexact`].
    pub fn is_inexact(&self) -> bool {
        !self.is_fully_sampled() || self.sampled.values().any(|subtree| subtree.is_inexact)
    }

    /// Scales the sample up to the whole group, assuming that a task's load is proportional to its cost.
    pub fn estimate(&self) -> Profile {
        let mut profile = self.sampled_profile();
        let margin = self.relative_error() * standard_errors_in_margin(self.sampled.len());
        let sampled_cost = self.sampled_cost();
        let unsampled = (0..self.tasks.len()).filter(|index| !self.sampled.contains_key(index));
        let max_unsampled_cost = unsampled.map(|index| self.cost(index)).fold(0.0, f64::max);
        for (index, stage) in profile.stages.iter_mut().enumerate() {
            // The first stage holds the group's own tasks, whose number and costs are known.
            let is_first = index == 0;
            for load in stage.values_mut() {
                if is_first {
                    load.longest = load.longest.max(load.seconds() * max_unsampled_cost / sampled_cost);
                }
                load.scale_task_count(self.total_cost() / sampled_cost);
                load.squared_margin += (margin * load.seconds()).powi(2);
                if is_first {
                    load.tasks = self.tasks.len() as f64;
                }
            }
        }
        profile
    }

    /// Appends the group's results in spawn order, until `results` has `limit` of them.
    ///
    /// A task that did not run gets substitutes: copies of the results of the nearest task that did.
    pub fn add_results(&self, results: &mut VecDeque<Content>, limit: usize) {
        for index in 0..self.tasks.len() {
            let before = self.sampled.range(..index).next_back();
            let after = self.sampled.range(index..).next();
            if let Some((_, nearest)) = before.into_iter().chain(after).min_by_key(|(other, _)| other.abs_diff(index)) {
                results.extend(nearest.results.iter().take(limit.saturating_sub(results.len())).cloned());
            }
        }
    }

    fn sampled_profile(&self) -> Profile {
        let mut profile = Profile::default();
        for subtree in self.sampled.values() {
            profile.add_parallel(&subtree.profile);
        }
        profile
    }

    /// The relative standard error of the time per unit of cost: that of a ratio estimator in a finite population.
    fn relative_error(&self) -> f64 {
        let count = self.sampled.len() as f64;
        let sampled_cost = self.sampled_cost();
        let sampled_seconds: f64 = self.sampled.values().map(|subtree| subtree.profile.total().seconds()).sum();
        let unsampled_fraction = (1.0 - sampled_cost / self.total_cost()).max(0.0);
        if self.sampled.len() < 2 || sampled_seconds <= 0.0 {
            return unsampled_fraction.sqrt();
        }
        let mut squared_residuals = 0.0;
        for (index, subtree) in &self.sampled {
            let expected_seconds = self.cost(*index) * sampled_seconds / sampled_cost;
            squared_residuals += (subtree.profile.total().seconds() - expected_seconds).powi(2);
        }
        (squared_residuals * count / (count - 1.0) * unsampled_fraction).sqrt() / sampled_seconds
    }

    fn cost(&self, index: usize) -> f64 {
        let before = index.checked_sub(1).map_or(0.0, |previous| self.cumulative_costs[previous]);
        self.cumulative_costs[index] - before
    }

    fn sampled_cost(&self) -> f64 {
        self.sampled.keys().map(|index| self.cost(*index)).sum()
    }

    fn total_cost(&self) -> f64 {
        self.cumulative_costs[self.tasks.len() - 1]
    }
}

/// Approximates Student's t for 95% confidence. The times of tasks are skewed, so that gives a margin of about 90%.
fn standard_errors_in_margin(sampled: usize) -> f64 {
    let degrees_of_freedom = (sampled.max(MIN_SAMPLED) - 1) as f64;
    1.96 + 2.4 / (degrees_of_freedom - 0.77)
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::profile::{Load, Stage};

    /// Samples tasks of these costs, as the sampler would.
    pub fn sampled(costs: impl Iterator<Item = f32>, seconds: impl Fn(usize, f64) -> f64) -> SiblingGroup {
        let mut group = SiblingGroup::new(costs.map(|cost| Task { cost, ..Task::first(0) }).collect(), 1.0);
        while !group.has_enough(false) {
            for index in group.draw(group.next_batch().0) {
                let spent = seconds(index, group.tasks[index].cost.into());
                let load =
                    Load { tasks: 1.0, sampled: 1, computing: spent, longest: spent, rounds: 1.0, ..Load::default() };
                let profile = Profile { stages: vec![Stage::from([("work".into(), load)])] };
                let results = vec![Content::inline(index.to_string())];
                group.record(index, Subtree { profile, results, is_inexact: false, sampling_seconds: spent });
            }
        }
        group
    }

    #[test]
    fn accurate_cost_hints_give_the_total_and_the_longest_task_from_a_few_tasks() {
        let load = sampled((1..=1000).map(|cost| cost as f32), |_, cost| cost / 1000.0).estimate().total();
        assert!(load.sampled <= 16, "{load:?}");
        // The cheapest tasks count as a little more than their cost, so that they can be drawn.
        assert!((load.computing - 500.5).abs() < 0.05 && (load.longest - 1.0).abs() < 1e-9, "{load:?}");
        assert_eq!(load.tasks, 1000.0);
    }

    #[test]
    fn a_trend_without_cost_hints_is_found_within_the_budget() {
        let group = sampled([0.0; 2000].into_iter(), |index, _| index as f64);
        let (load, whole) = (group.estimate().total(), 1999.0 * 1000.0);
        assert!(group.sampling_seconds() < 0.04 * whole);
        assert!((load.computing - whole).abs() < (0.03 * whole).min(load.squared_margin.sqrt()), "{load:?}");
    }

    #[test]
    fn a_small_group_runs_in_full_and_a_large_one_gets_substitute_results() {
        let (small, mut results) = (sampled([1.0; 3].into_iter(), |_, _| 1.0), VecDeque::new());
        small.add_results(&mut results, 10);
        assert_eq!(results, ["0", "1", "2"].map(Content::inline));
        assert!(!small.is_inexact() && small.estimate().total().squared_margin == 0.0);
        let large = sampled([1.0; 100].into_iter(), |_, _| 1.0);
        large.add_results(&mut results, 1000);
        assert!(large.is_inexact() && results.len() == 103);
    }
}
