//! The request that would start a job again.

use axum::Json;
use serde_json::{Map, Value};
use taskbag_client::{JobInfo, NewJob};
use taskbag_protocol::JobId;

use crate::api::extract::{JobInPath, JobPath};
use crate::error::Result;

/// The request for a job like this one, with its present code and limits
///
/// It has no key, delay or URL to notify. An input that came from the submitter's disk has only its name.
#[utoipa::path(
    get, path = "/jobs/{job}/request", operation_id = "getRequest", params(JobPath),
    responses((status = OK, description = "A body for `POST jobs`", body = NewJob))
)]
pub async fn show(JobInPath(handle): JobInPath) -> Result<Json<NewJob>> {
    let job = handle.job().await?;
    let (spec, info) = (&job.spec, JobInfo::from(&job));
    let mut options: Map<String, Value> = serde_json::from_str(&spec.options)?;
    options.extend(spec.stored_inputs().into_iter().map(|(option, source)| (option, source.into())));
    Ok(Json(NewJob {
        plugin: job.code.plugin.label.clone(),
        options,
        with: info.with,
        after: spec.after.iter().map(JobId::to_string).collect(),
        items_from: spec.items_from.as_ref().map(JobId::to_string),
        ..NewJob::with_settings_of(spec)
    }))
}
