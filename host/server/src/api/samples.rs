//! Requests that run a sample of tasks in this process, and change nothing.

use std::time::Duration;

use axum::Json;
use axum::extract::Query;
use serde::Deserialize;
use taskbag_client::{Client, PluginRef};
use taskbag_client::{NewJob, StoreClient};
use taskbag_predict::{PredictOptions, PredictionReport};
use taskbag_replay::{CompareOptions, Comparison, FirstTaskOutcome, RerunGrants};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use utoipa::{IntoParams, ToSchema};

use super::extract::{JobInPath, JobPath, parse_seconds};
use crate::error::{Error, Result};
use crate::state::{Server, Shared};

const DEFAULT_SAMPLE_TIME: Duration = Duration::from_secs(10);
/// Only one sample runs at a time, so a long one holds up everybody else's.
const MAX_USER_SAMPLE_TIME: Duration = Duration::from_secs(60);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Trial)]
pub struct CompareRequest {
    import: Option<String>,
    plugin: String,
    /// How many tasks to rerun: 32 if left out.
    sample: Option<usize>,
    /// How many findings to leave out at the start. Each page runs the sample again.
    offset: Option<usize>,
    /// How many findings to return: 20 if left out.
    limit: Option<usize>,
}

/// Rerun a sample of tasks with other code, changing nothing
#[utoipa::path(
    post, path = "/jobs/{job}/compare", operation_id = "compareCode", params(JobPath), request_body = CompareRequest,
    responses((status = OK, description = "How the outcomes differ", body = Comparison))
)]
pub async fn compare(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Json(body): Json<CompareRequest>,
) -> Result<Json<Comparison>> {
    let options = CompareOptions {
        import: body.import,
        candidate: PluginRef::named(&body.plugin)?,
        sample_size: body.sample.unwrap_or(CompareOptions::DEFAULT_SAMPLE_SIZE),
        offset: body.offset.unwrap_or(0),
        limit: body.limit.unwrap_or(CompareOptions::DEFAULT_LIMIT),
        // A rerun on the server gets no network and no secrets.
        grants: RerunGrants::default(),
    };
    run_sample(&server, async move |client| taskbag_replay::compare(&client, handle.id(), &options).await).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PredictQuery {
    /// Numbers of slots, separated by commas.
    workers: Option<String>,
    /// The longest that sampling may take: 10 if left out. Only an admin gets more than 60.
    sample_seconds: Option<f64>,
    /// How many tasks would be in progress at once.
    in_flight: Option<usize>,
    /// Also find the fewest slots that would finish in this time.
    deadline_seconds: Option<f64>,
    /// What a slot costs for an hour, in dollars.
    slot_price: Option<f64>,
}

/// How long a job would take, from a sample of its tasks
#[utoipa::path(
    post, path = "/predict", operation_id = "predictJob", params(PredictQuery), request_body = NewJob,
    responses((status = OK, description = "The predictions", body = PredictionReport))
)]
pub async fn predict(
    Shared(server): Shared,
    Query(query): Query<PredictQuery>,
    Json(new): Json<NewJob>,
) -> Result<Json<PredictionReport>> {
    let workers: Result<_, _> = query.workers.iter().flat_map(|list| list.split(',')).map(str::parse).collect();
    let sample_for = parse_seconds("sample_seconds", query.sample_seconds)?.unwrap_or(DEFAULT_SAMPLE_TIME);
    let options = PredictOptions {
        workers: workers.map_err(|_| Error::bad_request("`workers` takes numbers separated by commas"))?,
        sample_for: if server.client.caller.user.is_admin() {
            sample_for
        } else {
            sample_for.min(MAX_USER_SAMPLE_TIME)
        },
        in_flight: query.in_flight,
        deadline: parse_seconds("deadline_seconds", query.deadline_seconds)?,
        slot_dollars_per_hour: query.slot_price.unwrap_or(PredictOptions::DEFAULT_SLOT_DOLLARS_PER_HOUR),
        ..PredictOptions::default()
    };
    let (plugin, request) = server.client.resolve_new_job(new).await?;
    run_sample(&server, async move |client| taskbag_predict::predict(&client, &plugin, request, &options).await).await
}

/// Run only a job's first task, changing nothing
///
/// This is how a form checks an input with the plugin that the manifest names for it.
#[utoipa::path(
    post, path = "/check", operation_id = "checkInput", request_body = NewJob,
    responses((status = OK, description = "The task's result, or why it failed", body = FirstTaskOutcome))
)]
pub async fn check(Shared(server): Shared, Json(new): Json<NewJob>) -> Result<Json<FirstTaskOutcome>> {
    let (plugin, request) = server.client.resolve_new_job(new).await?;
    run_sample(&server, async move |client| taskbag_replay::run_first_task(&client, &plugin, request).await).await
}

/// Runs one sample at a time, on a thread that answers no requests. It stops if the client disconnects.
async fn run_sample<T: Send + 'static>(
    server: &Server,
    work: impl AsyncFnOnce(StoreClient) -> anyhow::Result<T> + Send + 'static,
) -> Result<Json<T>> {
    let lock = server.sampling.clone().lock_owned().await;
    let client = server.client.clone();
    let abandoned = CancellationToken::new();
    let _cancel_on_drop = abandoned.clone().drop_guard();
    let run = move || {
        let _lock = lock;
        Handle::current().block_on(abandoned.run_until_cancelled(work(client)))
    };
    let outcome =
        tokio::task::spawn_blocking(run).await?.unwrap_or_else(|| Err(anyhow::anyhow!("the client disconnected")));
    outcome.map(Json).map_err(Error::blaming_input)
}
