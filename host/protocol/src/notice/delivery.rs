//! One attempt to deliver a notice: claiming it, sending it, and recording the outcome.

use std::time::Duration;

use async_trait::async_trait;

use super::record::{Notice, NoticeState};
use crate::{Job, JobHandle, Result, Timestamp};

/// With the back-off, the last of these is about 25 hours after the first.
const MAX_ATTEMPTS: u32 = 20;
const MAX_BACK_OFF: Duration = Duration::from_secs(4 * 3600);
/// If an attempt has no outcome after this long, its process is presumed dead and another one starts.
const CLAIM_TIME: Duration = Duration::from_secs(30);

/// Sends notices to their URLs.
#[async_trait]
pub trait NoticeSender: Send + Sync {
    /// Makes one attempt for a job that has ended, in well under 30 s. The outer error is the store's, and does not
    /// count as an attempt.
    async fn send(&self, job: &Job) -> Result<Result<(), Undelivered>>;
}

/// Why an attempt failed.
#[derive(Debug)]
pub struct Undelivered {
    pub error: String,
    /// Whether another attempt would be pointless.
    pub is_final: bool,
}

impl Job {
    pub fn has_pending_notice(&self) -> bool {
        self.notice.as_ref().is_some_and(Notice::is_pending)
    }
}

impl JobHandle {
    /// Makes an attempt if one is due and no other process is making it. Returns the job's record afterwards.
    pub async fn deliver_notice(&self, sender: &dyn NoticeSender) -> Result<Job> {
        let env = self.pool().env();
        let now = env.now();
        // The jitter tells this claim from one that another process makes at the same time.
        let claimed_until = now + env.jitter(CLAIM_TIME);
        let claim = |job: &mut Job| {
            let notice = job.notice.as_mut().filter(|notice| notice.is_due(now));
            Ok(notice.map(|notice| notice.due = claimed_until).is_some())
        };
        let is_claimed = |notice: &Notice| notice.is_pending() && notice.due == claimed_until;
        let claimed = self.update_job(claim).await?;
        if !claimed.notice.as_ref().is_some_and(is_claimed) {
            return Ok(claimed);
        }
        let outcome = sender.send(&claimed).await?;
        let record = |job: &mut Job| {
            let is_same_end = job.generation == claimed.generation && job.state == claimed.state;
            // A success counts even if it came so late that another attempt has started.
            let counts = |notice: &&mut Notice| is_claimed(notice) || outcome.is_ok() && notice.is_pending();
            let notice = job.notice.as_mut().filter(|_| is_same_end).filter(counts);
            Ok(notice.map(|notice| notice.record(&outcome, env.now())).is_some())
        };
        self.update_job(record).await
    }
}

impl Notice {
    fn record(&mut self, outcome: &Result<(), Undelivered>, now: Timestamp) {
        self.due = now + Duration::from_secs(1 << self.attempts).min(MAX_BACK_OFF);
        self.attempts += 1;
        self.error = outcome.as_ref().err().map(|failure| failure.error.clone());
        self.state = match outcome {
            Ok(()) => NoticeState::Delivered,
            Err(failure) if failure.is_final || self.attempts >= MAX_ATTEMPTS => NoticeState::Failed,
            Err(_) => NoticeState::Pending,
        };
    }
}
