//! Finding the job that a user refers to.

use taskbag_protocol::{Job, JobId};

use crate::error::{Error, Result};
use crate::store::store_client::StoreClient;
use crate::types::names::{JobRef, LAST_JOB};
use crate::usage_error;

const MAX_CANDIDATES_SHOWN: usize = 5;

impl StoreClient {
    /// The jobs that the caller may see, the newest first.
    pub(crate) async fn visible_jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = self.pool.jobs().await?;
        jobs.retain(|job| self.caller.sees_job(job.id, &job.spec.owner));
        Ok(jobs)
    }

    /// A whole id needs no request. Anything else reads the jobs' records, but none of their stats.
    pub(crate) async fn find_job_id(&self, JobRef(text): &JobRef) -> Result<JobId> {
        if let Ok(id) = text.parse() {
            return Ok(id);
        }
        let newest_first = self.visible_jobs().await?;
        let is_meant = |job: &&Job| text == LAST_JOB || job.spec.name.as_ref() == Some(text);
        let own = newest_first.iter().filter(is_meant).find(|job| job.spec.owner == *self.caller.name());
        // A user must not get another's job in place of their own, only because it was shared under the same name.
        if let Some(job) = own.or(newest_first.iter().find(is_meant).filter(|_| self.caller.sees_everything())) {
            return Ok(job.id);
        }
        let is_prefix = !text.is_empty()
            && text.len() < 2 * size_of::<JobId>()
            && text.chars().all(|digit| digit.is_ascii_hexdigit());
        let mut ids =
            if is_prefix { self.pool.job_ids_starting_with(&text.to_ascii_lowercase()).await? } else { Vec::new() };
        ids.retain(|id| self.caller.sees_everything() || newest_first.iter().any(|job| job.id == *id));
        match ids[..] {
            [id] => Ok(id),
            [] => Err(Error::NotFound(format!("this store has no job {text:?}: `taskbag status` lists its jobs"))),
            _ => {
                let shown: Vec<_> = ids.iter().take(MAX_CANDIDATES_SHOWN).map(JobId::to_string).collect();
                usage_error!(
                    "{} jobs have ids that start with {text}: give more of one, such as {}",
                    ids.len(),
                    shown.join(" or ")
                )
            }
        }
    }
}
