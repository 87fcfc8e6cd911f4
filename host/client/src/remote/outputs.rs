//! Reading an output's bytes from a server. A broken download continues where it stopped.

use bytes::Bytes;
use futures::{StreamExt, stream};
use reqwest::header::{ETAG, HeaderValue, IF_RANGE, RANGE};
use reqwest::{Response, StatusCode};
use taskbag_protocol::{FileKey, JobId};
use tokio::time::sleep;

use super::connection::{Connection, RETRY_INTERVAL, retrying, send};
use crate::error::{Result, fail};
use crate::files::output_folder::FileBytes;

/// A download gives up after this many connections in a row have brought nothing.
const MAX_EMPTY_ATTEMPTS: u32 = 5;

struct Download {
    api: Connection,
    job: JobId,
    key: FileKey,
    response: Option<Response>,
    received: u64,
    /// The version of the output that the first response had.
    etag: Option<HeaderValue>,
}

impl Connection {
    pub(super) fn read_output(&self, job: JobId, key: FileKey) -> FileBytes {
        let download = Download { api: self.clone(), job, key, response: None, received: 0, etag: None };
        stream::try_unfold(download, Download::next_piece).boxed()
    }
}

impl Download {
    async fn next_piece(mut self) -> Result<Option<(Bytes, Self)>> {
        let mut attempts = 0;
        loop {
            let mut response = match self.response.take() {
                Some(response) => response,
                None => self.connect().await?,
            };
            attempts += 1;
            match response.chunk().await {
                Ok(None) => return Ok(None),
                Ok(Some(piece)) => {
                    self.received += piece.len() as u64;
                    return Ok(Some((piece, Self { response: Some(response), ..self })));
                }
                Err(error) if attempts == MAX_EMPTY_ATTEMPTS => return Err(error.into()),
                Err(_) => sleep(RETRY_INTERVAL).await,
            }
        }
    }

    async fn connect(&mut self) -> Result<Response> {
        let Self { api, job, key, received, etag, .. } = &*self;
        let request = || {
            let request = api.get(&["jobs", &job.to_string(), "outputs", &key.option]);
            let request = request.query(&[("companion", &key.companion)]);
            match etag.as_ref().filter(|_| *received > 0) {
                Some(etag) => request.header(RANGE, format!("bytes={received}-")).header(IF_RANGE, etag),
                None => request,
            }
        };
        let response = retrying(|| send(request())).await?;
        if *received > 0 && response.status() != StatusCode::PARTIAL_CONTENT {
            fail!("{key} changed during its download");
        }
        self.etag = response.headers().get(ETAG).cloned();
        Ok(response)
    }
}
