//! Running, showing and removing pipelines.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use serde::Deserialize;
use taskbag_client::{Client, NewPipeline, PipelineStatus};
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Result;
use crate::state::{Server, Shared};

pub fn routes() -> OpenApiRouter<Arc<Server>> {
    OpenApiRouter::new().routes(routes!(list, run)).routes(routes!(show, remove))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct RunQuery {
    /// Only say which steps would run, and why.
    #[serde(default)]
    dry_run: bool,
}

/// Check a pipeline, and submit the steps that have changed since its last run
#[utoipa::path(
    post, path = "/pipelines", operation_id = "runPipeline", params(RunQuery), request_body = NewPipeline,
    responses(
        (status = CREATED, description = "The pipeline", body = PipelineStatus),
        (status = OK, description = "What a dry run found", body = PipelineStatus)
    )
)]
async fn run(
    Shared(server): Shared,
    Query(RunQuery { dry_run }): Query<RunQuery>,
    Json(new): Json<NewPipeline>,
) -> Result<(StatusCode, Json<PipelineStatus>)> {
    let status = server.client.run_pipeline(new, dry_run).await?.status;
    if !dry_run {
        server.client.log_change("run", format!("pipeline {}", status.name)).await;
    }
    Ok((if dry_run { StatusCode::OK } else { StatusCode::CREATED }, Json(status)))
}

/// List the pipelines
#[utoipa::path(
    get, path = "/pipelines", operation_id = "listPipelines",
    responses((status = OK, description = "The pipelines, the most recently run first", body = Vec<PipelineStatus>))
)]
async fn list(Shared(server): Shared) -> Result<Json<Vec<PipelineStatus>>> {
    Ok(Json(server.client.pipelines().await?))
}

/// The status of a pipeline's latest run
#[utoipa::path(
    get, path = "/pipelines/{name}", operation_id = "getPipeline", params(("name" = String, Path)),
    responses((status = OK, description = "The pipeline", body = PipelineStatus))
)]
async fn show(Shared(server): Shared, Path(name): Path<String>) -> Result<Json<PipelineStatus>> {
    Ok(Json(server.client.pipeline(&name).await?))
}

/// Forget a pipeline, and keep its jobs
#[utoipa::path(
    delete, path = "/pipelines/{name}", operation_id = "removePipeline", params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "It is removed"))
)]
async fn remove(Shared(server): Shared, Path(name): Path<String>) -> Result<StatusCode> {
    server.client.remove_pipeline(&name).await?;
    server.client.log_change("remove", format!("pipeline {name}")).await;
    Ok(StatusCode::NO_CONTENT)
}
