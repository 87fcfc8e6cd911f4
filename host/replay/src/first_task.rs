//! Running only the first task of a job that is not submitted, which is how a form checks an input.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::Value;
use taskbag_client::{Request, Resolved, StoreClient, json_or_text};
use taskbag_protocol::Task;
use utoipa::ToSchema;

use crate::grants::RerunGrants;
use crate::rerun::Rerunner;
use crate::scratch::prepare_in_scratch;

const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_RESULT_BYTES: u64 = 4 << 20;

#[derive(Debug, Serialize, ToSchema)]
pub struct FirstTaskOutcome {
    /// The last that the task emitted, or null.
    pub result: Value,
    /// Why the task failed.
    #[schema(required)]
    pub error: Option<String>,
    pub warnings: Vec<String>,
}

/// The task has no network or secrets. Nothing that it writes is kept, and the tasks that it spawns do not run.
pub async fn run_first_task(client: &StoreClient, plugin: &Resolved, request: Request) -> Result<FirstTaskOutcome> {
    let (scratch, job) = prepare_in_scratch(client, plugin, request).await?;
    let rerunner =
        Rerunner::load(&scratch.sandbox, &scratch.pool, &job.code, &job.spec, &RerunGrants::default()).await?;
    let task = Task::first(job.spec.seed);
    let rerun = tokio::time::timeout(TIME_LIMIT, rerunner.run(job.handle.clone(), &task)).await.ok();
    let rerun = rerun.with_context(|| format!("the check takes over {} s", TIME_LIMIT.as_secs()))??;
    let (result, error) = match rerun.result.map(|mut effects| effects.results.pop()) {
        Ok(Some(content)) => {
            ensure!(content.size() <= MAX_RESULT_BYTES, "the check's result is over {} MiB", MAX_RESULT_BYTES >> 20);
            (json_or_text(&rerun.folder.get(&content).await?), None)
        }
        Ok(None) => (Value::Null, None),
        Err(failure) => (Value::Null, Some(failure.to_string())),
    };
    Ok(FirstTaskOutcome { result, error, warnings: rerun.log.warnings })
}
