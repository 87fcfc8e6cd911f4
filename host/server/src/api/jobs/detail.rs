//! A job's status, with what it was asked to do.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Json;
use axum::extract::Query;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use taskbag_client::{Client, JobFileNames, JobInfo, RetryOutlook, Status, StoreClient};
use taskbag_protocol::Job;
use tokio::time::timeout;
use utoipa::{IntoParams, ToSchema};

use crate::api::extract::{JobInPath, JobPath};
use crate::error::Result;
use crate::state::Shared;

/// Well within the idle timeouts of common proxies.
const MAX_WAIT: Duration = Duration::from_secs(20);

#[derive(Serialize, ToSchema)]
#[schema(as = Job)]
pub struct JobDetail {
    #[serde(flatten)]
    status: Status,
    #[schema(value_type = Object)]
    options: Value,
    /// For each input option: `data:NAME`, `job:JOB/OPTION`, or the name of a file from the submitter's disk.
    input_names: BTreeMap<String, String>,
    /// For each output option, the name of its file or folder.
    output_names: BTreeMap<String, String>,
    /// The component that new tasks use for each import.
    with: BTreeMap<String, String>,
    /// The components that swaps have taken out of its code, and whose work still counts.
    replaced: Vec<String>,
    /// The names of the secrets that a worker needs to take its tasks.
    secrets: Vec<String>,
    keep: bool,
    /// Whether running the failed tasks again, with the same limits, could give another outcome.
    retry_may_help: bool,
    /// For the command line. Its values may change between releases.
    #[schema(value_type = Option<String>, required)]
    retry_outlook: Option<RetryOutlook>,
    /// For the command line. Its fields may change between releases.
    #[schema(value_type = Object)]
    info: JobInfo,
}

impl JobDetail {
    pub async fn of(client: &StoreClient, job: &Job) -> Result<Json<Self>> {
        Ok(Json(Self::new(job, client.status_of(job).await?)?))
    }

    pub fn new(job: &Job, status: Status) -> Result<Self> {
        let JobFileNames { inputs, outputs } = JobFileNames::of(job);
        let replaced = job.replaced.iter().filter(|component| !job.discarded.contains(component));
        Ok(Self {
            options: serde_json::from_str(&job.spec.options)?,
            input_names: inputs,
            output_names: outputs,
            with: status.info.with.clone(),
            replaced: replaced.map(|component| component.label.clone()).collect(),
            secrets: job.spec.grants.secrets.clone(),
            keep: job.spec.keep,
            retry_may_help: status.retry_outlook > Some(RetryOutlook::SameFailure),
            retry_outlook: status.retry_outlook,
            info: status.info.clone(),
            status,
        })
    }
}

/// A job's status
#[utoipa::path(
    get, path = "/jobs/{job}", operation_id = "getJob", params(JobPath),
    responses((status = OK, description = "The job", body = JobDetail))
)]
pub async fn show(Shared(server): Shared, JobInPath(handle): JobInPath) -> Result<Json<JobDetail>> {
    JobDetail::of(&server.client, &handle.job().await?).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct InfoQuery {
    /// Answer when the job has ended, or after 20 seconds.
    #[serde(default)]
    wait: bool,
}

/// Only the `info` of a job's status, which is much cheaper
#[utoipa::path(
    get, path = "/jobs/{job}/info", operation_id = "getJobInfo", params(JobPath, InfoQuery),
    responses((status = OK, description = "The job's state and settings", body = Object))
)]
pub async fn info(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Query(query): Query<InfoQuery>,
) -> Result<Json<JobInfo>> {
    if query.wait
        && let Some(Ok(ended)) =
            server.stop.run_until_cancelled(timeout(MAX_WAIT, server.client.wait(handle.id()))).await
    {
        return Ok(Json(ended?));
    }
    Ok(Json(server.client.job(handle.id()).await?))
}
