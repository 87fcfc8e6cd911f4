//! A job's progress as server-sent events. Each holds the whole status, so a reconnection has nothing to catch up on.

use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures::{StreamExt, stream};
use taskbag_bag::{Job, State as JobState};
use taskbag_client::{Client, Watch};
use tokio::time::Instant;

use super::InPath;
use super::jobs::Detail;
use crate::Shared;
use crate::error::Result;

const SHORTEST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// A status costs more as a job grows, and watching should take little from the work.
const PAUSE_PER_EFFORT: u32 = 10;

pub async fn follow(State(server): Shared, InPath(bag): InPath) -> Result<impl IntoResponse> {
    bag.job().await?;
    let watcher = Watcher { client: server.client.clone(), watch: Watch::new(&bag), due: Instant::now() };
    let events = stream::unfold(Some(watcher), |watcher| async {
        let mut watcher = watcher?;
        Some(match watcher.next().await {
            Ok((job, detail)) => {
                let event = Event::default().event("status").json_data(detail);
                (event, (job.state == JobState::Running).then_some(watcher))
            }
            Err(error) => {
                (Event::default().event("error").json_data(serde_json::json!({ "error": error.message })), None)
            }
        })
    });
    Ok(Sse::new(events.take_until(server.stop.clone().cancelled_owned())).keep_alive(KeepAlive::default()))
}

struct Watcher {
    client: Client,
    watch: Watch,
    due: Instant,
}

impl Watcher {
    async fn next(&mut self) -> Result<(Job, Detail)> {
        tokio::time::sleep_until(self.due).await;
        let (job, started) = (self.watch.next().await?, Instant::now());
        let detail = Detail::of(&self.client, &job).await?.0;
        self.due = started + (started.elapsed() * PAUSE_PER_EFFORT).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        Ok((job, detail))
    }
}
