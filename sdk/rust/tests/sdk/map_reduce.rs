use std::collections::BTreeSet;

use taskbag_sdk::{prelude::*, testing::Job};

const KEYS: u32 = 5000;

/// Groups the numbers below `count` by remainder, and checks each group.
#[derive(Options)]
struct Remainders {
    count: u32,
}

#[derive(Serialize, Deserialize)]
enum Step {
    Map(u32, u32),
    Shuffle,
    Reduce(Partition<u32, String>),
}

fn padded(number: u32) -> String {
    format!("{number:020}")
}

impl Plugin for Remainders {
    type Step = Step;

    fn start(&self, task: &Task<Step>) -> Result<()> {
        let cut = self.count / 10;
        task.fork([Step::Map(0, cut), Step::Map(cut, self.count)], Step::Shuffle)
    }

    fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
        match step {
            Step::Map(from, to) => Mapper::new().emit_all((from..to).map(|at| (at % KEYS, padded(at))), task),
            Step::Shuffle => task.shuffle(Step::Reduce),
            Step::Reduce(partition) => {
                let (groups, joined) = (partition.groups()?, partition.reduce(|all, next| *all += &next)?);
                for (key, values) in &groups {
                    assert!(values.iter().cloned().eq((*key..self.count).step_by(KEYS as usize).map(padded)));
                    assert_eq!(joined[key], values.concat());
                }
                task.emit(Vec::from_iter(groups.keys()))
            }
        }
    }
}

#[test]
fn each_key_reaches_one_reducer_with_its_values_in_order() {
    // The largest count makes one mapper write two runs.
    for (count, partitions) in [(0, 0), (3, 1), (300_000, 2)] {
        let rows = Job::<Remainders>::new().option("count", count).run().unwrap().rows;
        assert_eq!(rows.len(), partitions);
        let keys: Vec<_> = rows.iter().flatten().flat_map(|keys| keys.as_array().unwrap()).map(Value::as_u64).collect();
        assert_eq!(keys.len() as u32, count.min(KEYS));
        assert_eq!(BTreeSet::from_iter(&keys).len(), keys.len());
    }
}
