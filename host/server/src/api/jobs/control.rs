//! Cancelling, pausing, retrying, redoing and removing jobs, and swapping their code.

use axum::Json;
use axum::body::Bytes;
use axum::http::StatusCode;
use serde::Deserialize;
use taskbag_client::PluginRef;
use taskbag_client::RetryOptions;
use utoipa::ToSchema;

use super::detail::JobDetail;
use crate::api::extract::{JobInPath, JobPath, parse_seconds};
use crate::error::{Error, Result};
use crate::state::Shared;

/// Stop a job permanently
#[utoipa::path(
    post, path = "/jobs/{job}/cancel", operation_id = "cancelJob", params(JobPath),
    responses((status = OK, description = "The cancelled job", body = JobDetail))
)]
pub async fn cancel(Shared(server): Shared, JobInPath(handle): JobInPath) -> Result<Json<JobDetail>> {
    JobDetail::of(&server.client, &handle.cancel().await?).await
}

/// Start none of the job's tasks until it is resumed
#[utoipa::path(
    post, path = "/jobs/{job}/pause", operation_id = "pauseJob", params(JobPath),
    responses((status = OK, description = "The paused job", body = JobDetail))
)]
pub async fn pause(Shared(server): Shared, JobInPath(handle): JobInPath) -> Result<Json<JobDetail>> {
    JobDetail::of(&server.client, &handle.pause().await?).await
}

/// Let a paused job continue
#[utoipa::path(
    post, path = "/jobs/{job}/resume", operation_id = "resumeJob", params(JobPath),
    responses((status = OK, description = "The job", body = JobDetail))
)]
pub async fn resume(Shared(server): Shared, JobInPath(handle): JobInPath) -> Result<Json<JobDetail>> {
    JobDetail::of(&server.client, &handle.resume().await?).await
}

/// A limit that is given replaces the job's own.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Retry {
    /// After a swap, keep the results of the version that failed, and run only the failed tasks.
    keep_results: bool,
    memory_bytes: Option<u64>,
    written_bytes: Option<u64>,
    timeout_seconds: Option<f64>,
    attempts: Option<u32>,
}

/// Run the failed tasks again
///
/// After a swap, this also redoes the work of the version that failed.
#[utoipa::path(
    post, path = "/jobs/{job}/retry", operation_id = "retryJob", params(JobPath), request_body = Option<Retry>,
    responses((status = OK, description = "The running job", body = JobDetail))
)]
pub async fn retry(Shared(server): Shared, JobInPath(handle): JobInPath, body: Bytes) -> Result<Json<JobDetail>> {
    // The body is optional, whatever content type the request names.
    let retry = if body.is_empty() { Ok(Retry::default()) } else { serde_json::from_slice(&body) };
    let Retry { keep_results, memory_bytes, written_bytes, timeout_seconds, attempts } =
        retry.map_err(|why| Error::bad_request(why.to_string()))?;
    let timeout = parse_seconds("timeout_seconds", timeout_seconds)?;
    let options = RetryOptions { keep_results, memory_bytes, timeout, attempts, written_bytes };
    JobDetail::of(&server.client, &server.client.retry_job(&handle, options).await?).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Redo {
    /// The plugin or imported component, as the job's `code` names it. A swap must have replaced it.
    plugin: String,
}

/// Run again the tasks of a version that was wrong, and those that depend on them
#[utoipa::path(
    post, path = "/jobs/{job}/redo", operation_id = "redoJob", params(JobPath), request_body = Redo,
    responses((status = OK, description = "The job", body = JobDetail))
)]
pub async fn redo(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Json(redo): Json<Redo>,
) -> Result<Json<JobDetail>> {
    JobDetail::of(&server.client, &server.client.redo_component(&handle, &redo.plugin).await?).await
}

/// Delete a job and its data
#[utoipa::path(
    delete, path = "/jobs/{job}", operation_id = "removeJob", params(JobPath),
    responses((status = NO_CONTENT, description = "It is deleted"))
)]
pub async fn remove(JobInPath(handle): JobInPath) -> Result<StatusCode> {
    handle.remove().await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A component for one of a job's imports, or for its plugin.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    /// Leave it out to replace the job's own plugin.
    import: Option<String>,
    plugin: String,
}

/// Change the code for the tasks not yet started
#[utoipa::path(
    post, path = "/jobs/{job}/swap", operation_id = "swapCode", params(JobPath), request_body = Replacement,
    responses((status = OK, description = "The job, with its new code", body = JobDetail))
)]
pub async fn swap(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Json(new): Json<Replacement>,
) -> Result<Json<JobDetail>> {
    let job = server.client.swap_code(&handle, new.import.as_deref(), &PluginRef::named(&new.plugin)?).await?;
    JobDetail::of(&server.client, &job).await
}
