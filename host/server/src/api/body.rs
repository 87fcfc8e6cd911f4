//! Large request bodies, within limits of size and patience.

use std::fmt::Display;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use bytes::{Bytes, BytesMut};
use bytesize::ByteSize;
use futures::{Stream, StreamExt};

use crate::error::{Error, Result};

const LONGEST_SILENCE: Duration = Duration::from_secs(120);

/// How much more a request may send.
pub struct Allowance {
    what: &'static str,
    most_bytes: u64,
    used_bytes: u64,
}

impl Allowance {
    pub fn new(what: &'static str, most_bytes: u64) -> Self {
        Self { what, most_bytes, used_bytes: 0 }
    }

    /// Refuses a body unread if it announces too much.
    pub fn expect(&self, body: &Body) -> Result<()> {
        self.check(body.size_hint().lower())
    }

    /// Gives nothing at the end.
    pub async fn next_chunk<E: Display>(
        &mut self,
        chunks: &mut (impl Stream<Item = Result<Bytes, E>> + Unpin),
    ) -> Result<Option<Bytes>> {
        let chunk = patiently(async { chunks.next().await.transpose() }).await?;
        self.used_bytes += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        self.check(self.used_bytes).map(|()| chunk)
    }

    pub async fn read_whole(mut self, body: Body) -> Result<Bytes> {
        self.expect(&body)?;
        let (mut chunks, mut whole) = (body.into_data_stream(), BytesMut::new());
        while let Some(chunk) = self.next_chunk(&mut chunks).await? {
            whole.extend_from_slice(&chunk);
        }
        Ok(whole.freeze())
    }

    fn check(&self, bytes: u64) -> Result<()> {
        if bytes <= self.most_bytes {
            return Ok(());
        }
        let message = format!("{} may have at most {} on this server", self.what, ByteSize(self.most_bytes));
        Err(Error::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }
}

/// Waits for more of a body, but not for ever, since an upload holds one of few places.
pub async fn patiently<T, E: Display>(read: impl Future<Output = Result<T, E>>) -> Result<T> {
    match tokio::time::timeout(LONGEST_SILENCE, read).await {
        Ok(outcome) => outcome.map_err(|why| Error::mistake(format!("the upload is incomplete or malformed: {why}"))),
        Err(_) => Err(Error::new(StatusCode::REQUEST_TIMEOUT, "the upload stalled: send it again")),
    }
}
