//! Adding, listing and removing schedules, and the secret that signs notices.

use std::sync::Arc;

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use taskbag_client::{Client, NewJob, ScheduleStatus, ScheduleTimes};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::error::Result;
use crate::state::{Server, Shared};

pub fn routes() -> OpenApiRouter<Arc<Server>> {
    OpenApiRouter::new().routes(routes!(list, add)).routes(routes!(remove)).routes(routes!(notice_secret))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewSchedule {
    name: String,
    /// MINUTE HOUR DAY MONTH WEEKDAY, with the second in front if there are six fields.
    cron: String,
    /// A name such as Europe/Berlin. UTC if left out.
    zone: Option<String>,
    job: NewJob,
}

/// Submit a job at each time of a cron expression
#[utoipa::path(
    post, path = "/schedules", operation_id = "addSchedule", request_body = NewSchedule,
    responses((status = CREATED, description = "The new schedule", body = ScheduleStatus))
)]
async fn add(Shared(server): Shared, Json(new): Json<NewSchedule>) -> Result<(StatusCode, Json<ScheduleStatus>)> {
    let NewSchedule { name, cron, zone, job } = new;
    let (plugin, request) = server.client.resolve_new_job(job).await?;
    let schedule = server.client.add_schedule(ScheduleTimes { name, cron, zone }, &plugin, request).await?;
    server.client.log_change("add", format!("schedule {}", schedule.name)).await;
    Ok((StatusCode::CREATED, Json(schedule)))
}

/// List the schedules
#[utoipa::path(
    get, path = "/schedules", operation_id = "listSchedules",
    responses((status = OK, description = "The schedules, by name", body = Vec<ScheduleStatus>))
)]
async fn list(Shared(server): Shared) -> Result<Json<Vec<ScheduleStatus>>> {
    Ok(Json(server.client.schedules().await?))
}

/// Remove a schedule, and keep its jobs
#[utoipa::path(
    delete, path = "/schedules/{name}", operation_id = "removeSchedule", params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "It is removed"))
)]
async fn remove(Shared(server): Shared, Path(name): Path<String>) -> Result<StatusCode> {
    server.client.remove_schedule(&name).await?;
    server.client.log_change("remove", format!("schedule {name}")).await;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct NoticeSecretRequest {
    /// Replace the secret with a new one.
    renew: bool,
}

#[derive(Serialize, ToSchema)]
struct NoticeSecret {
    secret: String,
}

/// The secret that signs the notices of your jobs
///
/// It is a POST, so that a token which may only read cannot get it.
#[utoipa::path(
    post, path = "/notices/secret", operation_id = "getNoticeSecret", request_body = NoticeSecretRequest,
    responses((status = OK, description = "The secret", body = NoticeSecret))
)]
async fn notice_secret(Shared(server): Shared, Json(request): Json<NoticeSecretRequest>) -> Result<Json<NoticeSecret>> {
    Ok(Json(NoticeSecret { secret: server.client.notice_secret(request.renew).await? }))
}
