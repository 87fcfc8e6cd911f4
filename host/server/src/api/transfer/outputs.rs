//! A job's outputs by the options that name them.

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::HeaderMap;
use axum::response::Response;
use serde::Deserialize;
use taskbag_client::{JobOutput, stored_outputs};
use taskbag_protocol::FileKey;
use utoipa::IntoParams;

use crate::api::body::Binary;
use crate::api::extract::{JobInPath, JobPath};
use crate::api::files::send_content;
use crate::error::{Error, Result};

/// List every output that the job's options name
#[utoipa::path(
    get, path = "/jobs/{job}/outputs", operation_id = "listOutputs", params(JobPath),
    responses((status = OK, description = "The outputs", body = Vec<JobOutput>))
)]
pub async fn list(JobInPath(handle): JobInPath) -> Result<Json<Vec<JobOutput>>> {
    let outputs = stored_outputs(&handle, &handle.job().await?).await?;
    Ok(Json(outputs.into_iter().map(|(output, _)| output).collect()))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OutputQuery {
    /// The extension of a companion, to get that instead.
    companion: Option<String>,
}

/// Download an output file, or the files of an output folder one after another
#[utoipa::path(
    get, path = "/jobs/{job}/outputs/{option}", operation_id = "getOutput",
    params(JobPath, ("option" = String, Path), OutputQuery),
    responses(
        (status = OK, description = "The bytes", content((Binary = "application/octet-stream"))),
        (status = PARTIAL_CONTENT, description = "The requested range", content((Binary = "application/octet-stream")))
    )
)]
pub async fn download(
    JobInPath(handle): JobInPath,
    Path((_, option)): Path<(String, String)>,
    Query(OutputQuery { companion }): Query<OutputQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let (job, key) = (handle.job().await?, FileKey::new(&option, companion.as_deref()));
    let mut outputs = stored_outputs(&handle, &job).await?.into_iter();
    let Some((output, content)) = outputs.find(|(output, _)| output.key() == key && output.bytes.is_some()) else {
        return Err(Error::not_found(format!("job {} is {} and has not written {key}", job.id, job.state)));
    };
    send_content(&handle, &job, &output.name, content, &headers)
}
