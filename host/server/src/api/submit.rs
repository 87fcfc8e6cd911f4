//! New jobs.

use axum::Json;
use axum::http::StatusCode;
use taskbag_client::{Client, NewJob};

use super::jobs::JobDetail;
use crate::error::Result;
use crate::state::Shared;

/// Start a job, or open a bag
#[utoipa::path(
    post, path = "/jobs", operation_id = "submitJob", request_body = NewJob,
    responses((status = CREATED, description = "The new job, or the one that has its key", body = JobDetail))
)]
pub async fn submit(Shared(server): Shared, Json(new): Json<NewJob>) -> Result<(StatusCode, Json<JobDetail>)> {
    let (plugin, request) = server.client.resolve_new_job(new).await?;
    let job = server.client.prepare(&plugin, request).await?.submit().await?;
    server.client.log_change("submit", format!("job {} of {}", job.id, job.code.plugin.label)).await;
    tracing::info!(job = %job.id, plugin = job.code.plugin.label, "submitted");
    Ok((StatusCode::CREATED, JobDetail::of(&server.client, &job).await?))
}
