//! Listing a job's tasks.

use axum::Json;
use axum::extract::Query;
use futures::TryStreamExt;
use serde::Deserialize;
use taskbag_client::{Client, TaskPage, TaskQuery, TaskState};
use utoipa::IntoParams;

use super::extract::{JobInPath, JobPath};
use crate::error::{Error, Result};
use crate::state::Shared;

const DEFAULT_TASKS_LISTED: usize = 100;
const MAX_TASKS_LISTED: usize = 10_000;
/// A page ends early once its inputs and errors have this size.
const MAX_PAGE_BYTES: usize = 16 << 20;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TasksQuery {
    #[param(inline)]
    state: Option<TaskState>,
    /// Only the tasks of the open bag's item that has this id.
    item: Option<String>,
    #[serde(default)]
    offset: usize,
    /// From 1 to 10,000, and 100 if left out.
    limit: Option<usize>,
}

/// A page of a job's tasks, each before its children
#[utoipa::path(
    get, path = "/jobs/{job}/tasks", operation_id = "listTasks", params(JobPath, TasksQuery),
    responses((status = OK, description = "The tasks", body = TaskPage))
)]
pub async fn list(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Query(TasksQuery { state, item, offset, limit }): Query<TasksQuery>,
) -> Result<Json<TaskPage>> {
    let limit = limit.unwrap_or(DEFAULT_TASKS_LISTED);
    if !(1..=MAX_TASKS_LISTED).contains(&limit) {
        return Err(Error::bad_request(format!("a page may have 1 to {MAX_TASKS_LISTED} tasks, not {limit}")));
    }
    // One task more shows whether there is a next page.
    let mut listed = server.client.tasks(handle.id(), TaskQuery { state, item, offset, limit: Some(limit + 1) });
    let (mut tasks, mut bytes) = (Vec::new(), 0);
    while let Some(task) = listed.try_next().await? {
        if tasks.len() == limit || bytes >= MAX_PAGE_BYTES {
            return Ok(Json(TaskPage { next_offset: Some(offset + tasks.len()), tasks }));
        }
        bytes += task.input.as_ref().map_or(0, |input| input.get().len()) + task.error.as_ref().map_or(0, String::len);
        tasks.push(task);
    }
    Ok(Json(TaskPage { tasks, next_offset: None }))
}
