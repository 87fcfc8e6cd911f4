//! The pool as a whole, and this server.

use axum::Json;
use axum::extract::Query;
use serde::{Deserialize, Serialize};
use taskbag_client::{Client, Demand, DiskUsage, UserInfo, WorkerStatus};
use taskbag_protocol::{Role, User};
use utoipa::{IntoParams, ToSchema};

use super::extract::parse_seconds;
use crate::base_map::BaseMap;
use crate::error::Result;
use crate::state::Shared;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum SessionRole {
    Read,
    Write,
}

#[derive(Serialize, ToSchema)]
pub struct Session {
    version: &'static str,
    /// Whether the token may change anything.
    role: SessionRole,
    user: UserInfo,
    /// The largest data set that may be uploaded.
    #[serde(rename = "most_upload_bytes")]
    max_upload_bytes: u64,
    #[schema(required)]
    base_map: Option<BaseMap>,
}

/// The server's version and limits, and the token's user
#[utoipa::path(
    get, path = "/session", operation_id = "getSession",
    responses((status = OK, description = "The session", body = Session))
)]
pub async fn session(Shared(server): Shared) -> Json<Session> {
    let user = UserInfo::from(User::clone(&server.client.caller.user));
    let role = if user.settings.role == Role::Viewer { SessionRole::Read } else { SessionRole::Write };
    let (max_upload_bytes, base_map) = (server.config.max_upload_bytes, server.config.base_map.clone());
    Json(Session { version: env!("CARGO_PKG_VERSION"), role, user, max_upload_bytes, base_map })
}

/// List the live workers
#[utoipa::path(
    get, path = "/workers", operation_id = "listWorkers",
    responses((status = OK, description = "The workers", body = Vec<WorkerStatus>))
)]
pub async fn workers(Shared(server): Shared) -> Result<Json<Vec<WorkerStatus>>> {
    Ok(Json(server.client.workers().await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DemandQuery {
    /// Count the jobs of this group, instead of those that have none.
    group: Option<String>,
}

/// How many slots the running jobs could use
#[utoipa::path(
    get, path = "/demand", operation_id = "getDemand", params(DemandQuery),
    responses((status = OK, description = "The demand, for an autoscaler", body = Demand))
)]
pub async fn demand(Shared(server): Shared, Query(query): Query<DemandQuery>) -> Result<Json<Demand>> {
    Ok(Json(server.client.demand(query.group.as_deref()).await?))
}

/// What takes up space, and whose it is
#[utoipa::path(
    get, path = "/usage", operation_id = "getUsage",
    responses((status = OK, description = "The entries of `du`, the largest first", body = Vec<DiskUsage>))
)]
pub async fn usage(Shared(server): Shared) -> Result<Json<Vec<DiskUsage>>> {
    Ok(Json(server.client.disk_usage().await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Collection {
    /// Delete the jobs that ended at least this long ago.
    older_than_seconds: f64,
    #[serde(default)]
    dry_run: bool,
}

/// Delete old jobs and orphaned data
#[utoipa::path(
    post, path = "/gc", operation_id = "collectGarbage", request_body = Collection,
    responses((status = OK, description = "What was deleted, or in a dry run would be", body = Vec<DiskUsage>))
)]
pub async fn collect_garbage(Shared(server): Shared, Json(body): Json<Collection>) -> Result<Json<Vec<DiskUsage>>> {
    let age = parse_seconds("older_than_seconds", Some(body.older_than_seconds))?.unwrap_or_default();
    let freed = server.client.collect_garbage(age, body.dry_run).await?;
    if !body.dry_run {
        server.client.log_change("gc", format!("jobs older than {} s", age.as_secs())).await;
    }
    Ok(Json(freed))
}

/// Delete the damaged rows of plugins and data sets
#[utoipa::path(
    post, path = "/repair", operation_id = "repairStore",
    responses((status = OK, description = "The rows that were deleted", body = Vec<String>))
)]
pub async fn repair(Shared(server): Shared) -> Result<Json<Vec<String>>> {
    let deleted = server.client.repair().await?;
    for row in &deleted {
        server.client.log_change("remove", format!("damaged row {row}")).await;
    }
    Ok(Json(deleted))
}
