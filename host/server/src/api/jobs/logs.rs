//! What a job's tasks have logged.

use axum::Json;
use axum::extract::Query;
use axum::response::Response;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use taskbag_client::Client;
use utoipa::{IntoParams, ToSchema};

use crate::api::body::json_lines;
use crate::api::extract::{JobInPath, JobPath};
use crate::error::Result;
use crate::state::Shared;

const DEFAULT_LOG_LINES: usize = 1000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    /// Only the lines of the task, or of the open bag's item, that has this id.
    task: Option<String>,
    /// 1,000 if left out.
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
pub struct Log {
    total: usize,
    lines: Vec<LogLine>,
}

#[derive(Serialize, ToSchema)]
struct LogLine {
    #[schema(format = DateTime)]
    at: String,
    task: String,
    text: String,
}

/// The latest lines that the tasks logged
#[utoipa::path(
    get, path = "/jobs/{job}/logs", operation_id = "getLog", params(JobPath, LogQuery),
    responses((status = OK, description = "The latest lines", body = Log))
)]
pub async fn show(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Query(query): Query<LogQuery>,
) -> Result<Json<Log>> {
    handle.job().await?;
    let lines: Vec<_> = server.client.logs(handle.id(), query.task, false).try_concat().await?;
    let total = lines.len();
    let latest = lines.into_iter().skip(total.saturating_sub(query.limit.unwrap_or(DEFAULT_LOG_LINES)));
    let latest = latest.map(|line| LogLine { at: line.at, task: line.task.to_string(), text: line.text });
    Ok(Json(Log { total, lines: latest.collect() }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct StreamQuery {
    /// Only the lines of the task, or of the open bag's item, that has this id.
    task: Option<String>,
    /// Continue until the job ends.
    #[serde(default)]
    follow: bool,
}

/// The whole log
///
/// Each line of the response is an array of the log's lines, sorted by time.
#[utoipa::path(
    get, path = "/jobs/{job}/logs/stream", operation_id = "streamLog", params(JobPath, StreamQuery),
    responses((status = OK, description = "The lines", body = String, content_type = "application/jsonl"))
)]
pub async fn stream(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Query(query): Query<StreamQuery>,
) -> Result<Response> {
    json_lines(server.client.logs(handle.id(), query.task, query.follow), server.stop.clone()).await
}
