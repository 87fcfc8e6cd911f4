//! `/metrics` for Prometheus, and `/healthz`.

use std::fmt::{Display, Write};
use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Serialize;
use taskbag_protocol::State as JobState;
use utoipa::ToSchema;

use crate::error::{Error, Result};
use crate::state::{Server, Shared};

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
}

/// Whether the store answers
///
/// It needs no token, so it reveals nothing else.
#[utoipa::path(
    get, path = "/healthz", operation_id = "getHealth", security(()),
    responses((status = OK, description = "It does", body = Health))
)]
pub async fn health(State(server): State<Arc<Server>>) -> Result<Json<Health>> {
    if let Err(error) = server.client.pool.active_jobs().await {
        tracing::warn!("the store does not answer: {error}");
        return Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, "the store does not answer"));
    }
    Ok(Json(Health { status: "ok" }))
}

/// Metrics in Prometheus's text format
#[utoipa::path(
    get, path = "/metrics", operation_id = "getMetrics",
    responses((status = OK, description = "The metrics", body = String))
)]
pub async fn metrics(Shared(server): Shared) -> Result<impl IntoResponse> {
    let pool = &server.client.pool;
    let (jobs, workers) = futures::try_join!(pool.jobs(), pool.workers())?;
    let in_state = |state| jobs.iter().filter(move |job| job.state == state);
    let running = server.client.statuses_of(in_state(JobState::Running).cloned().collect()).await?;
    let states = [JobState::Running, JobState::Done, JobState::Failed, JobState::Cancelled];
    let tasks = running.iter().flat_map(|status| {
        let (job, tasks) = (status.job, &status.tasks);
        let unfinished = tasks.total.saturating_sub(tasks.done + tasks.failed);
        [("done", tasks.done), ("failed", tasks.failed), ("unfinished", unfinished)]
            .map(|(state, count)| (format!("{{job_id=\"{job}\",state=\"{state}\"}}"), count))
    });
    let responses = server.responses.by_class().skip(1);

    let mut page = Exposition::default();
    let jobs = states.map(|state| (format!("{{state=\"{state}\"}}"), in_state(state).count()));
    page.family("jobs", "gauge", "Jobs in the store.", jobs)?;
    page.family("tasks", "gauge", "Tasks of each running job.", tasks)?;
    page.family("workers", "gauge", "Live workers.", [("", workers.len())])?;
    let slots: usize = workers.iter().map(|worker| worker.slots).sum();
    page.family("slots", "gauge", "Slots of the live workers.", [("", slots)])?;
    let responses = responses.map(|(class, count)| (format!("{{class=\"{class}xx\"}}"), count));
    page.family("http_responses_total", "counter", "Responses of this server.", responses)?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page.0))
}

/// Metrics in Prometheus's text format.
#[derive(Default)]
struct Exposition(String);

impl Exposition {
    fn family(
        &mut self,
        name: &str,
        kind: &str,
        help: &str,
        samples: impl IntoIterator<Item = (impl Display, impl Display)>,
    ) -> std::fmt::Result {
        writeln!(self.0, "# HELP taskbag_{name} {help}\n# TYPE taskbag_{name} {kind}")?;
        samples.into_iter().try_for_each(|(labels, value)| writeln!(self.0, "taskbag_{name}{labels} {value}"))
    }
}
