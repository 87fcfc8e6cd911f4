//! `/metrics` for Prometheus, and `/healthz`.

use std::fmt::{Display, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde_json::{Value, json};
use taskbag_bag::State as JobState;

use crate::Shared;
use crate::api::statuses;
use crate::error::{Error, Result};

/// Counts of responses, from 1xx to 5xx.
#[derive(Default)]
pub struct Responses([AtomicU64; 5]);

impl Responses {
    pub fn count(&self, status: StatusCode) {
        if let Some(count) = self.0.get(usize::from(status.as_u16() / 100) - 1) {
            count.fetch_add(1, Ordering::Relaxed);
        }
    }
}

/// Needs no token, so it tells only whether the store answers.
pub async fn health(State(server): Shared) -> Result<Json<Value>> {
    if let Err(error) = server.client.pool.directory().await {
        tracing::warn!("the store does not answer: {error}");
        return Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, "the store does not answer"));
    }
    Ok(Json(json!({ "status": "ok" })))
}

pub async fn report(State(server): Shared) -> Result<impl IntoResponse> {
    let pool = &server.client.pool;
    let (jobs, workers) = futures::try_join!(pool.jobs(), pool.workers())?;
    let in_state = |state| jobs.iter().filter(move |job| job.state == state);
    let running = statuses(&server.client, in_state(JobState::Running).cloned().collect()).await?;
    let states = [JobState::Running, JobState::Done, JobState::Failed, JobState::Cancelled];
    let tasks = running.iter().flat_map(|status| {
        let (job, tasks) = (status.job, &status.tasks);
        let unfinished = tasks.total.saturating_sub(tasks.done + tasks.failed);
        [("done", tasks.done), ("failed", tasks.failed), ("unfinished", unfinished)]
            .map(|(state, count)| (format!("{{job_id=\"{job}\",state=\"{state}\"}}"), count))
    });
    let responses = (1..).zip(&server.responses.0).skip(1);

    let mut page = Page::default();
    let jobs = states.map(|state| (format!("{{state=\"{state}\"}}"), in_state(state).count()));
    page.family("jobs", "gauge", "Jobs in the store.", jobs)?;
    page.family("tasks", "gauge", "Tasks of each running job.", tasks)?;
    page.family("workers", "gauge", "Live workers.", [("", workers.len())])?;
    let slots: usize = workers.iter().map(|worker| worker.slots).sum();
    page.family("slots", "gauge", "Slots of the live workers.", [("", slots)])?;
    let responses = responses.map(|(class, count)| (format!("{{class=\"{class}xx\"}}"), count.load(Ordering::Relaxed)));
    page.family("http_responses_total", "counter", "Responses of this server.", responses)?;
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page.0))
}

#[derive(Default)]
struct Page(String);

impl Page {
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
