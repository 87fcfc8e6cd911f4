//! The web site that simulated workers send notices to.

use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use taskbag_protocol::{Job, JobId, NoticeSender, Result, State, Undelivered};
use tokio::time::{Instant, sleep};

const ROUND_TRIP: Duration = Duration::from_millis(200);

/// It refuses as many of a job's notices as the job's URL says, which is a number.
#[derive(Default)]
pub struct Receiver {
    attempts: Mutex<Vec<Attempt>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Attempt {
    pub job: JobId,
    pub state: State,
    pub at: Instant,
    pub is_accepted: bool,
}

impl Receiver {
    /// Every attempt for this job so far, in order.
    pub fn attempts(&self, job: JobId) -> Vec<Attempt> {
        self.attempts.lock().iter().filter(|attempt| attempt.job == job).copied().collect()
    }
}

#[async_trait]
impl NoticeSender for Receiver {
    async fn send(&self, job: &Job) -> Result<Result<(), Undelivered>> {
        let refusals = job.spec.notify.as_ref().and_then(|url| url.parse().ok()).unwrap_or(0);
        let is_accepted = self.attempts(job.id).len() >= refusals;
        self.attempts.lock().push(Attempt { job: job.id, state: job.state, at: Instant::now(), is_accepted });
        sleep(ROUND_TRIP).await;
        Ok(if is_accepted { Ok(()) } else { Err(Undelivered { error: "refused".into(), is_final: false }) })
    }
}
