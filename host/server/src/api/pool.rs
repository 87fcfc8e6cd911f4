//! The pool as a whole, and this server.

use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use taskbag_client::{Client, Demand, WorkerStatus};
use utoipa::{IntoParams, ToSchema};

use crate::access::Role;
use crate::base_map::BaseMap;
use crate::error::Result;
use crate::state::Shared;

#[derive(Serialize, ToSchema)]
pub struct Session {
    version: &'static str,
    role: Role,
    /// The largest data set that may be uploaded.
    #[serde(rename = "most_upload_bytes")]
    max_upload_bytes: u64,
    #[schema(required)]
    base_map: Option<BaseMap>,
}

/// The server's version and limits, and the token's role
#[utoipa::path(
    get, path = "/session", operation_id = "getSession",
    responses((status = OK, description = "The session", body = Session))
)]
pub async fn session(State(server): Shared, Extension(role): Extension<Role>) -> Json<Session> {
    let (max_upload_bytes, base_map) = (server.config.max_upload_bytes, server.config.base_map.clone());
    Json(Session { version: env!("CARGO_PKG_VERSION"), role, max_upload_bytes, base_map })
}

/// List the live workers
#[utoipa::path(
    get, path = "/workers", operation_id = "listWorkers",
    responses((status = OK, description = "The workers", body = Vec<WorkerStatus>))
)]
pub async fn workers(State(server): Shared) -> Result<Json<Vec<WorkerStatus>>> {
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
pub async fn demand(State(server): Shared, Query(query): Query<DemandQuery>) -> Result<Json<Demand>> {
    Ok(Json(server.client.demand(query.group.as_deref()).await?))
}
