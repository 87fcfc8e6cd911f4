//! The pool as a whole, and this server.

use axum::extract::State;
use axum::{Extension, Json};
use serde_json::{Value, json};
use taskbag_client::WorkerStatus;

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

/// A slot for each unfinished task.
pub async fn demand(State(server): Shared) -> Result<Json<Value>> {
    let mut jobs = server.client.pool.jobs().await?;
    jobs.retain(|job| job.state == taskbag_bag::State::Running && !job.is_idle());
    let statuses = super::statuses(&server.client, jobs).await?;
    let unfinished =
        statuses.iter().map(|job| job.tasks.total.saturating_sub(job.tasks.done + job.tasks.failed).max(1));
    Ok(Json(json!({ "wanted": unfinished.sum::<u64>() })))
}
