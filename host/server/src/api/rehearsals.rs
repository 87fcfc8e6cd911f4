//! Requests that run a sample of tasks in this process, and change nothing.

use std::time::Duration;

use axum::Json;
use axum::extract::{Query, State};
use serde::Deserialize;
use taskbag_client::{Client, Comparison, Forecast, Question};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::InPath;
use super::plugins::named;
use super::submit::NewJob;
use crate::error::{Error, Result};
use crate::{Server, Shared};

const USUAL_SAMPLE_TASKS: usize = 32;
const USUAL_SAMPLE_SECONDS: u64 = 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trial {
    import: Option<String>,
    plugin: String,
    sample: Option<usize>,
}

pub async fn compare(State(server): Shared, InPath(bag): InPath, Json(trial): Json<Trial>) -> Result<Json<Comparison>> {
    let (candidate, sample) = (named(&trial.plugin)?, trial.sample.unwrap_or(USUAL_SAMPLE_TASKS));
    rehearse(&server, async move |client| client.compare(&bag, trial.import.as_deref(), &candidate, sample).await).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Asking {
    /// Separated by commas.
    workers: Option<String>,
    sample_seconds: Option<u64>,
}

pub async fn predict(
    State(server): Shared,
    Query(asking): Query<Asking>,
    Json(new): Json<NewJob>,
) -> Result<Json<Forecast>> {
    let workers: Result<_, _> = asking.workers.iter().flat_map(|list| list.split(',')).map(str::parse).collect();
    let question = Question {
        workers: workers.map_err(|_| Error::mistake("`workers` takes numbers separated by commas"))?,
        sample_for: Duration::from_secs(asking.sample_seconds.unwrap_or(USUAL_SAMPLE_SECONDS)),
        ..Question::default()
    };
    let (plugin, request) = new.resolve(&server.client).await?;
    rehearse(&server, async move |client| client.predict(&plugin, request, &question).await).await
}

/// One at a time, and on a thread that answers no requests. It stops if the caller goes away.
async fn rehearse<T: Send + 'static>(
    server: &Server,
    work: impl AsyncFnOnce(Client) -> anyhow::Result<T> + Send + 'static,
) -> Result<Json<T>> {
    let (turn, client) = (server.rehearsal.clone().lock_owned().await, server.client.clone());
    let abandoned = CancellationToken::new();
    let _while_awaited = abandoned.clone().drop_guard();
    let run = move || {
        let _turn = turn;
        Handle::current().block_on(abandoned.run_until_cancelled(work(client)))
    };
    let outcome = tokio::task::spawn_blocking(run).await?.unwrap_or_else(|| Err(anyhow::anyhow!("nobody is waiting")));
    outcome.map(Json).map_err(Error::of_input)
}
