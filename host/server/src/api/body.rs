//! Large bodies: those of requests, with limits on their size and on how long they may stall, and streamed responses.

use std::fmt::Display;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::{Bytes, BytesMut};
use bytesize::ByteSize;
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt};
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use utoipa::ToSchema;

use crate::error::{Error, Result};

const IDLE_TIMEOUT: Duration = Duration::from_secs(120);
const VALUES_PER_WRITE: usize = 64;
/// Makes nginx pass each write on at once.
pub const NO_PROXY_BUFFERING: [(&str, &str); 1] = [("x-accel-buffering", "no")];

/// Stands for a body of raw bytes in the OpenAPI document.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct Binary(#[expect(dead_code, reason = "only the type is used")] Vec<u8>);

/// Counts a request's bytes against a limit.
pub struct BodyLimit {
    what: &'static str,
    max_bytes: u64,
    /// Why it is not more.
    reason: &'static str,
    used_bytes: u64,
}

impl BodyLimit {
    pub fn new(what: &'static str, max_bytes: u64) -> Self {
        Self { what, max_bytes, reason: "on this server", used_bytes: 0 }
    }

    /// Counts bytes that are stored already against the limit.
    pub fn after(self, used_bytes: u64) -> Self {
        Self { used_bytes, ..self }
    }

    /// Also keeps the body within the room that its owner has left, if that has a limit.
    pub fn within(self, room: Option<u64>) -> Self {
        match room.map(|room| room.saturating_add(self.used_bytes)).filter(|bytes| *bytes < self.max_bytes) {
            Some(max_bytes) => Self { max_bytes, reason: "within its owner's limit on stored bytes", ..self },
            None => self,
        }
    }

    /// Refuses a body unread if it announces too much.
    pub fn check_announced_size(&self, body: &Body) -> Result<()> {
        self.check(self.used_bytes.saturating_add(body.size_hint().lower()))
    }

    /// Returns `None` at the end.
    pub async fn next_chunk<E: Display>(
        &mut self,
        chunks: &mut (impl Stream<Item = Result<Bytes, E>> + Unpin),
    ) -> Result<Option<Bytes>> {
        let chunk = with_idle_timeout(async { chunks.next().await.transpose() }).await?;
        self.used_bytes += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        self.check(self.used_bytes).map(|()| chunk)
    }

    pub async fn read_whole(mut self, body: Body) -> Result<Bytes> {
        self.check_announced_size(&body)?;
        let (mut chunks, mut whole) = (body.into_data_stream(), BytesMut::new());
        while let Some(chunk) = self.next_chunk(&mut chunks).await? {
            whole.extend_from_slice(&chunk);
        }
        Ok(whole.freeze())
    }

    pub fn check(&self, bytes: u64) -> Result<()> {
        if bytes <= self.max_bytes {
            return Ok(());
        }
        let message = format!("{} may have at most {} {}", self.what, ByteSize(self.max_bytes), self.reason);
        Err(Error::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }
}

/// Waits for more of a body, but not for ever, since only a few uploads may run at once.
pub async fn with_idle_timeout<T, E: Display>(read: impl Future<Output = Result<T, E>>) -> Result<T> {
    match tokio::time::timeout(IDLE_TIMEOUT, read).await {
        Ok(outcome) => {
            outcome.map_err(|why| Error::bad_request(format!("the upload is incomplete or malformed: {why}")))
        }
        Err(_) => Err(Error::new(StatusCode::REQUEST_TIMEOUT, "the upload stalled: send it again")),
    }
}

/// Responds with a line for each value. An error before the first gets its status, and a later one breaks the
/// connection, so that the client cannot mistake a partial response for a complete one.
pub async fn json_lines<T: Serialize + Send + 'static>(
    mut values: BoxStream<'static, taskbag_client::Result<T>>,
    stop: CancellationToken,
) -> Result<Response> {
    let first = values.try_next().await?;
    let values = stream::iter(first.map(Ok)).chain(values).ready_chunks(VALUES_PER_WRITE);
    let lines = values.map(|values| {
        let mut lines = Vec::new();
        for value in values {
            serde_json::to_writer(&mut lines, &value?)?;
            lines.push(b'\n');
        }
        anyhow::Ok(lines)
    });
    let lines = lines.take_until(stop.clone().cancelled_owned());
    let stopped =
        stream::once(async move { stop.is_cancelled().then(|| Err(anyhow::anyhow!("the server is stopping"))) });
    let body = Body::from_stream(lines.chain(stopped.filter_map(std::future::ready)));
    Ok(([(header::CONTENT_TYPE, "application/jsonl")], NO_PROXY_BUFFERING, body).into_response())
}
