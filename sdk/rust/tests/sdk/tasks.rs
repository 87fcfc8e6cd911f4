use taskbag_sdk::{prelude::*, testing::Job};

/// Counts down, with checkpoints. Its first run fails until `good_attempt`.
#[derive(Options)]
struct Countdown {
    #[option(default = 1)]
    good_attempt: u32,
    permanent: bool,
}

impl Plugin for Countdown {
    type Step = u32;

    fn start(&self, task: &Task<u32>) -> Result<()> {
        log("started");
        self.step(3, task)?;
        match task.attempt() {
            attempt if attempt >= self.good_attempt => Ok(()),
            _ if self.permanent => bail!("broken"),
            attempt => Err(retryable("busy")).context(format!("attempt {attempt}")),
        }
    }

    fn step(&self, from: u32, task: &Task<u32>) -> Result<()> {
        for number in (1..=from).rev() {
            task.emit(number)?;
            if task.should_checkpoint() {
                return task.checkpoint(number - 1);
            }
        }
        Ok(())
    }
}

#[test]
fn checkpoints_and_retries_leave_the_results_as_they_are() {
    let job = Job::<Countdown>::new;
    for (job, starts) in [(job(), 1), (job().checkpoint_always(), 1), (job().option("good-attempt", 3), 3)] {
        let outcome = job.run().unwrap();
        assert_eq!(outcome.rows, [3, 2, 1].map(|number| Ok(json!(number))));
        assert_eq!((outcome.tasks, outcome.logs.len()), (1, starts));
    }
}

#[test]
fn only_a_retryable_error_is_tried_again() {
    let error = |job: Job<Countdown>| job.run().unwrap_err().to_string();
    assert_eq!(error(Job::new().option("good-attempt", 4)), "attempt 3: busy");
    assert_eq!(error(Job::new().option("good-attempt", 2).option("permanent", true)), "broken");
}
