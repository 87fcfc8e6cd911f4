//! A plugin that misbehaves as it is told to.

mod deed;

use taskbag_sdk::prelude::*;

use deed::Deed;

/// Misbehaves on purpose, to test the host.
#[derive(Options)]
struct Misfit {
    /// What to do.
    r#do: Deed,
    /// What to do it to: a path, an address, a URL or a name that the test has set up.
    target: Option<String>,
    /// How many or how much, for the deeds that say so.
    amount: Option<u32>,
    /// Do it in this many children, and count their results.
    tasks: Option<u32>,
}

#[derive(Serialize, Deserialize)]
enum Step {
    Act,
    Idle,
    Count,
}

impl Plugin for Misfit {
    type Step = Step;

    fn start(&self, task: &Task<Step>) -> Result<()> {
        match self.tasks {
            Some(tasks) => task.fork((0..tasks).map(|_| Step::Act), Step::Count),
            None => self.act(task),
        }
    }

    fn item(&self, _item: Item, task: &Task<Step>) -> Result<()> {
        self.act(task)
    }

    fn step(&self, step: Step, task: &Task<Step>) -> Result<()> {
        match step {
            Step::Act => self.act(task),
            Step::Idle => Ok(()),
            Step::Count => task.emit(json!({ "tasks": task.results::<serde::de::IgnoredAny>().count() })),
        }
    }
}

export!(Misfit);
