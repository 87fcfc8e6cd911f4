//! Sends the notices of jobs that have ended, without holding up anything else.

use std::collections::BTreeMap;
use std::sync::Arc;

use taskbag_protocol::{Job, JobId, NoticeSender, Pool};
use tokio_util::task::AbortOnDropHandle;

const MAX_ATTEMPTS_AT_ONCE: usize = 16;

#[derive(Default)]
pub(super) struct Notices {
    /// Without one, notices are left to other workers.
    pub sender: Option<Arc<dyn NoticeSender>>,
    attempts: BTreeMap<JobId, AbortOnDropHandle<()>>,
}

impl Notices {
    pub fn start_attempt_if_due(&mut self, pool: &Pool, job: &Job) {
        self.attempts.retain(|_, attempt| !attempt.is_finished());
        let has_room = self.attempts.len() < MAX_ATTEMPTS_AT_ONCE && !self.attempts.contains_key(&job.id);
        let is_due = job.notice.as_ref().is_some_and(|notice| notice.is_due(pool.env().now()));
        let Some(sender) = self.sender.clone().filter(|_| has_room && is_due) else { return };
        let handle = pool.job_handle(job.id);
        let attempt = tokio::spawn(async move {
            if let Err(error) = handle.deliver_notice(&*sender).await {
                tracing::debug!(job = %handle.id(), "could not attempt a notice: {error}");
            }
        });
        self.attempts.insert(job.id, AbortOnDropHandle::new(attempt));
    }

    /// Waits for the attempts that are under way.
    pub async fn join_all(&mut self) {
        futures::future::join_all(std::mem::take(&mut self.attempts).into_values()).await;
    }
}
