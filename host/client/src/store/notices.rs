//! Posting a job's final status, signed as the Standard Webhooks specification says.

use async_trait::async_trait;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;
use taskbag_protocol::{Job, JobId, NoticeSecret, NoticeSender, Timestamp, Undelivered, UserName};
use taskbag_sandbox::{PostError, PostTarget};

use super::store_client::StoreClient;
use crate::error::Result;
use crate::types::time::rfc3339;

/// The receiver wants no more attempts.
const GONE: u16 = 410;

impl StoreClient {
    /// Makes an attempt at the job's notice if one is due, for a process whose worker will not be there to do so.
    pub async fn attempt_notice(&self, job: JobId) -> Result<()> {
        self.pool.job_handle(job).deliver_notice(self).await?;
        Ok(())
    }

    pub(super) async fn notice_secret_of(&self, user: &UserName, should_renew: bool) -> Result<String> {
        let pool = &self.pool;
        let secret =
            if should_renew { pool.renew_notice_secret(user).await? } else { pool.notice_secret(user).await? };
        Ok(format!("whsec_{}", BASE64_STANDARD.encode(secret.0)))
    }

    async fn signed_notice(&self, job: &Job) -> taskbag_protocol::Result<([(&'static str, String); 3], String)> {
        let (status, secret) = futures::try_join!(self.read_status(job), self.pool.notice_secret(&job.spec.owner))?;
        let body = json!({ "type": format!("job.{}", job.state), "timestamp": job.ended.map(rfc3339), "data": status });
        let body = body.to_string();
        let id = format!("{}-{}-{}", job.id, job.generation, job.state);
        let seconds = self.pool.env().now().since(Timestamp::default()).as_secs();
        let signature = signature(&secret, &id, seconds, &body);
        Ok(([("webhook-id", id), ("webhook-timestamp", seconds.to_string()), ("webhook-signature", signature)], body))
    }
}

#[async_trait]
impl NoticeSender for StoreClient {
    async fn send(&self, job: &Job) -> taskbag_protocol::Result<Result<(), Undelivered>> {
        let (headers, body) = match self.signed_notice(job).await {
            Ok(notice) => notice,
            Err(error) if error.is_transient() => return Err(error),
            Err(error) => return Ok(Err(Undelivered { error: error.to_string(), is_final: false })),
        };
        let post = async {
            let target = PostTarget::new(job.spec.notify.as_deref().unwrap_or_default(), &job.spec.grants.hosts)?;
            self.sandbox.network().post(&target, &headers, body.into()).await
        };
        Ok(match post.await {
            Ok(200..300) => Ok(()),
            Ok(status) => {
                Err(Undelivered { error: format!("the answer had the status {status}"), is_final: status == GONE })
            }
            Err(PostError::Refused(error)) => Err(Undelivered { error, is_final: true }),
            Err(PostError::Failed(error)) => Err(Undelivered { error, is_final: false }),
        })
    }
}

fn signature(secret: &NoticeSecret, id: &str, seconds: u64, body: &str) -> String {
    format!("v1,{}", BASE64_STANDARD.encode(secret.sign(format!("{id}.{seconds}.{body}").as_bytes())))
}
