//! A random tree of tasks, and what running it has to give.

use std::time::Duration;

use crate::dice::Dice;

/// One task and all that descends from it. Its behaviour follows from its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Node {
    pub name: u64,
    /// How many generations may follow.
    pub height: u64,
}

pub struct Plan {
    /// Of each run.
    pub pause: Duration,
    pub cost: f64,
    pub transient_failures: u32,
    /// Whether it fails for good under the first version of the code.
    pub has_bug: bool,
    /// Each emits a result of its own.
    pub checkpoints: u64,
    pub children: Vec<Node>,
    pub joins: bool,
    /// Added to its payload and its results.
    pub padding: usize,
}

impl Node {
    pub fn plan(self) -> Plan {
        let dice = Dice::new(self.name);
        let children = match self.height {
            0 => 0,
            1 if dice.one_in(10) => dice.within(10..=30),
            _ => dice.within(0..=4),
        };
        let child = || Self { name: dice.number(), height: dice.within(0..=self.height - 1) };
        Plan {
            pause: dice.up_to(Duration::from_millis(dice.pick(&[0, 0, 0, 50, 50, 500, 500, 3000, 12_000]))),
            cost: dice.pick(&[0.0, 1.0, 1.0, 1.0, 20.0]),
            transient_failures: if dice.one_in(12) { dice.pick(&[1, 2]) } else { 0 },
            has_bug: dice.one_in(25),
            checkpoints: if dice.one_in(8) { dice.within(1..=2) } else { 0 },
            children: (0..children).map(|_| child()).collect(),
            joins: !dice.one_in(4) && self.height > 0,
            padding: dice.pick(&[0, 0, 0, 0, 700, 3000]),
        }
    }

    /// The value that it emits at a step.
    pub fn value(self, step: u64) -> u64 {
        fold(self.name, step)
    }

    /// The values of its results, its heirs' included, in order.
    pub fn results(self) -> Vec<u64> {
        let plan = self.plan();
        let own = (0..=plan.checkpoints).map(|step| self.value(step));
        let children = plan.children.iter().flat_map(|child| child.results());
        if plan.joins { own.chain([children.fold(self.name, fold)]).collect() } else { own.chain(children).collect() }
    }

    /// Each task has a phase to itself, so that the job's tallies count the outcomes of each.
    pub fn phase(self, is_join: bool) -> String {
        format!("{} {:x}", if is_join { "join" } else { "task" }, self.name)
    }

    /// Those of every task that descends from it.
    pub fn phases_below(self) -> Vec<String> {
        let plan = self.plan();
        let children =
            plan.children.iter().flat_map(|child| child.phases_below().into_iter().chain([child.phase(false)]));
        children.chain(plan.joins.then(|| self.phase(true))).collect()
    }
}

/// Depends on the order, so a join that misses, repeats or swaps a result gives another value.
pub fn fold(sum: u64, value: u64) -> u64 {
    (sum.rotate_left(5) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
