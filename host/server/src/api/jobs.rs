//! Looking at jobs, and changing their course.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::StatusCode;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use taskbag_bag::Job;
use taskbag_client::{Client, Status, rfc3339};

use super::InPath;
use super::plugins::named;
use crate::Shared;
use crate::error::{Error, Result};

const PARALLEL_STATUSES: usize = 8;
const USUAL_JOBS_LISTED: usize = 100;
const USUAL_LOG_LINES: usize = 1000;

/// A job's status, with what it was asked to do.
#[derive(Serialize)]
pub struct Detail {
    #[serde(flatten)]
    status: Status,
    options: Value,
    /// What fills each import for new tasks.
    with: BTreeMap<String, String>,
    keep: bool,
}

impl Detail {
    pub async fn of(client: &Client, job: &Job) -> Result<Json<Self>> {
        Ok(Json(Self {
            status: client.status(&client.pool.bag(job.id), job).await?,
            options: serde_json::from_str(&job.spec.options)?,
            with: job.code.with.iter().map(|(import, part)| (import.clone(), part.label.clone())).collect(),
            keep: job.spec.keep,
        }))
    }
}

pub async fn statuses(client: &Client, jobs: Vec<Job>) -> Result<Vec<Status>> {
    let statuses = stream::iter(jobs).map(|job| async move { client.status(&client.pool.bag(job.id), &job).await });
    Ok(statuses.buffered(PARALLEL_STATUSES).try_collect().await?)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    state: Option<taskbag_bag::State>,
    #[serde(default)]
    offset: usize,
    limit: Option<usize>,
}

pub async fn list(State(server): Shared, Query(selection): Query<Selection>) -> Result<Json<Vec<Status>>> {
    let jobs = server.client.pool.jobs().await?.into_iter();
    let jobs = jobs.filter(|job| selection.state.is_none_or(|state| job.state == state));
    let jobs = jobs.skip(selection.offset).take(selection.limit.unwrap_or(USUAL_JOBS_LISTED)).collect();
    statuses(&server.client, jobs).await.map(Json)
}

pub async fn show(State(server): Shared, InPath(bag): InPath) -> Result<Json<Detail>> {
    Detail::of(&server.client, &bag.job().await?).await
}

pub async fn cancel(State(server): Shared, InPath(bag): InPath) -> Result<Json<Detail>> {
    Detail::of(&server.client, &bag.cancel().await?).await
}

pub async fn retry(State(server): Shared, InPath(bag): InPath) -> Result<Json<Detail>> {
    Detail::of(&server.client, &bag.retry().await?).await
}

pub async fn remove(InPath(bag): InPath) -> Result<StatusCode> {
    bag.remove().await?;
    Ok(StatusCode::NO_CONTENT)
}

/// A component for one of a job's imports, or for its plugin.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Replacement {
    import: Option<String>,
    plugin: String,
}

pub async fn swap(State(server): Shared, InPath(bag): InPath, Json(new): Json<Replacement>) -> Result<Json<Detail>> {
    let job = server.client.swap(&bag, new.import.as_deref(), &named(&new.plugin)?).await.map_err(Error::of_input)?;
    Detail::of(&server.client, &job).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tail {
    limit: Option<usize>,
}

pub async fn logs(InPath(bag): InPath, Query(tail): Query<Tail>) -> Result<Json<Value>> {
    bag.job().await?;
    let mut lines: Vec<_> = bag.logs(|_| false).await?.into_iter().flat_map(|(_, lines)| lines).collect();
    lines.sort_by_key(|line| line.at);
    let latest = lines.iter().skip(lines.len().saturating_sub(tail.limit.unwrap_or(USUAL_LOG_LINES)));
    let latest = latest.map(|line| json!({ "at": rfc3339(line.at), "task": line.task, "text": line.text }));
    Ok(Json(json!({ "total": lines.len(), "lines": latest.collect::<Vec<_>>() })))
}
