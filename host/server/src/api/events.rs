//! A job's progress as server-sent events, and what all streams of events share.

use std::time::Duration;

use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures::{Stream, StreamExt, stream};
use serde_json::json;
use taskbag_client::{JobWatcher, StoreClient};
use taskbag_protocol::State as JobState;
use tokio::time::Instant;

use super::body::NO_PROXY_BUFFERING;
use super::extract::{JobInPath, JobPath};
use super::jobs::JobDetail;
use crate::error::{Error, Result};
use crate::state::Shared;

/// Well within the idle timeouts of common proxies, and lets a client notice a dead connection.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(10);

const MIN_STATUS_INTERVAL: Duration = Duration::from_millis(200);
const MAX_STATUS_INTERVAL: Duration = Duration::from_secs(5);
/// A status costs more as a job grows, so the interval is this many times what the last one took.
const INTERVAL_PER_COST: u32 = 10;

pub fn event_stream(events: impl Stream<Item = anyhow::Result<Event>> + Send + 'static) -> Response {
    (NO_PROXY_BUFFERING, Sse::new(events).keep_alive(KeepAlive::new().interval(HEARTBEAT_INTERVAL))).into_response()
}

/// `status` is what the response would have had if the error had come before the stream began.
pub fn error_event(error: &Error) -> Event {
    Event::default().event("error").data(json!({ "error": error.message, "status": error.status.as_u16() }).to_string())
}

/// A job's progress
///
/// `status` events, each with the whole job, until the job ends or an `error` event comes.
#[utoipa::path(
    get, path = "/jobs/{job}/events", operation_id = "followJob", params(JobPath),
    responses((status = OK, description = "Server-sent events", body = String, content_type = "text/event-stream"))
)]
pub async fn follow(Shared(server): Shared, JobInPath(handle): JobInPath) -> Result<Response> {
    handle.job().await?;
    let poller = StatusPoller { client: server.client.clone(), watcher: JobWatcher::new(&handle), due: Instant::now() };
    let events = stream::unfold(Some(poller), |poller| async {
        let mut poller = poller?;
        Some(match poller.next().await {
            Ok((state, detail)) => {
                let event = Event::default().event("status").json_data(detail).map_err(anyhow::Error::from);
                (event, (state == JobState::Running).then_some(poller))
            }
            Err(error) => (Ok(error_event(&error)), None),
        })
    });
    Ok(event_stream(events.take_until(server.stop.clone().cancelled_owned())))
}

struct StatusPoller {
    client: StoreClient,
    watcher: JobWatcher,
    due: Instant,
}

impl StatusPoller {
    async fn next(&mut self) -> Result<(JobState, JobDetail)> {
        tokio::time::sleep_until(self.due).await;
        let (job, started) = (self.watcher.next().await?, Instant::now());
        let detail = JobDetail::of(&self.client, &job).await?.0;
        self.due = started + (started.elapsed() * INTERVAL_PER_COST).clamp(MIN_STATUS_INTERVAL, MAX_STATUS_INTERVAL);
        Ok((job.state, detail))
    }
}
