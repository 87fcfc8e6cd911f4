//! The pool as a whole, and this server.

use axum::extract::{Query, State};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};
use taskbag_client::{Demand, WorkerStatus};

use crate::Shared;
use crate::access::Role;
use crate::error::Result;

pub async fn session(State(server): Shared, Extension(role): Extension<Role>) -> Json<Value> {
    let (version, most_upload_bytes) = (env!("CARGO_PKG_VERSION"), server.config.most_upload_bytes);
    Json(json!({ "version": version, "role": role, "most_upload_bytes": most_upload_bytes }))
}

pub async fn workers(State(server): Shared) -> Result<Json<Vec<WorkerStatus>>> {
    Ok(Json(server.client.workers().await?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Among {
    group: Option<String>,
}

pub async fn demand(State(server): Shared, Query(among): Query<Among>) -> Result<Json<Demand>> {
    Ok(Json(server.client.demand(among.group.as_deref()).await?))
}
