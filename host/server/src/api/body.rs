//! Large request bodies, with limits on their size and on how long they may stall.

use std::fmt::Display;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use bytes::{Bytes, BytesMut};
use bytesize::ByteSize;
use futures::{Stream, StreamExt};
use utoipa::ToSchema;

use crate::error::{Error, Result};

const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// Stands for a body of raw bytes in the OpenAPI document.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct Binary(#[expect(dead_code, reason = "only the type is used")] Vec<u8>);

/// Counts a request's bytes against a limit.
pub struct BodyLimit {
    what: &'static str,
    max_bytes: u64,
    used_bytes: u64,
}

impl BodyLimit {
    pub fn new(what: &'static str, max_bytes: u64) -> Self {
        Self { what, max_bytes, used_bytes: 0 }
    }

    /// Counts bytes that are stored already against the limit.
    pub fn after(self, used_bytes: u64) -> Self {
        Self { used_bytes, ..self }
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

    fn check(&self, bytes: u64) -> Result<()> {
        if bytes <= self.max_bytes {
            return Ok(());
        }
        let message = format!("{} may have at most {} on this server", self.what, ByteSize(self.max_bytes));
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
