//! Reading and taking an open bag's rows through a server.

use std::time::Duration;

use async_trait::async_trait;
use futures::future::BoxFuture;
use futures::stream::{BoxStream, Fuse};
use futures::{FutureExt, StreamExt};
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use taskbag_protocol::{JobId, ReadOptions, RowKey, State};

use super::connection::{Connection, json, json_lines, send};
use crate::error::Result;
use crate::rows::reader::{NextRows, RowReader};
use crate::rows::row::BagRow;
use crate::types::job::JobInfo;

const ROWS_AT_ONCE: usize = 1000;
/// A taker that asked for no lease gets one all the same, so that a row which never arrives goes to another taker.
const DELIVERY_LEASE: Duration = Duration::from_secs(60);

pub(super) struct RemoteRows {
    api: Connection,
    job: String,
    options: ReadOptions,
    follows: bool,
    page: Option<Page>,
    returned: usize,
    /// The rows that were returned under [`DELIVERY_LEASE`], and are acknowledged once the caller has delivered them.
    unacknowledged: Vec<RowKey>,
    /// Read before the first rows or, when following, after the last.
    info: Option<JobInfo>,
}

/// The response to one request.
struct Page {
    rows: Fuse<BoxStream<'static, Result<SentRow>>>,
    /// How many more rows it may have.
    room: usize,
    /// Whether it waits for rows until the bag is finished.
    follows: bool,
}

/// A row as the server sends it.
#[derive(Deserialize)]
struct SentRow {
    id: Box<RawValue>,
    result: Box<RawValue>,
    error: Option<String>,
    result_base64: Option<String>,
    key: RowKey,
}

impl From<SentRow> for BagRow {
    fn from(SentRow { id, result, error, result_base64, key }: SentRow) -> Self {
        Self { id, result: error.is_none().then_some(result), error, result_base64, key }
    }
}

impl RemoteRows {
    pub fn new(api: Connection, job: JobId, options: ReadOptions, follows: bool) -> Self {
        let (job, unacknowledged) = (job.to_string(), Vec::new());
        Self { api, job, options, follows, page: None, returned: 0, unacknowledged, info: None }
    }

    fn rows_left(&self) -> usize {
        self.options.limit.map_or(usize::MAX, |limit| limit.saturating_sub(self.returned))
    }

    /// A reader makes one request. A taker asks for a few rows at a time, so that no lease runs out while its row waits
    /// in a buffer, and when there are none it waits for a single one.
    fn next_page(&self) -> Option<Page> {
        let (limit, follows) = match &self.page {
            _ if self.rows_left() == 0 => return None,
            None if !self.options.take => (self.rows_left(), self.follows),
            None | Some(Page { room: 0, .. }) => (self.rows_left().min(ROWS_AT_ONCE), false),
            Some(Page { follows: false, .. }) if self.follows => (1, true),
            Some(_) => return None,
        };
        let request = self.request().query(&[("limit", limit)]);
        let request = request.query(&[("follow", follows), ("ordered", self.options.in_order), ("keys", true)]);
        Some(Page { rows: json_lines(request).fuse(), room: limit, follows })
    }

    fn request(&self) -> RequestBuilder {
        if !self.options.take {
            return self.api.get(&["jobs", &self.job, "results"]);
        }
        let lease = self.options.lease.unwrap_or(DELIVERY_LEASE);
        self.api.post(&["jobs", &self.job, "take"]).query(&[("lease_seconds", lease.as_secs_f64())])
    }

    /// Returns no rows at the end.
    async fn read_rows(&mut self) -> Result<Vec<BagRow>> {
        loop {
            if let Some(page) = &mut self.page
                && let Some(rows) = page.rows.by_ref().ready_chunks(ROWS_AT_ONCE).next().await
            {
                let rows: Vec<_> = rows.into_iter().map(|row| row.map(BagRow::from)).collect::<Result<_>>()?;
                page.room = page.room.saturating_sub(rows.len());
                return Ok(rows);
            }
            let Some(page) = self.next_page() else { return Ok(Vec::new()) };
            self.page = Some(page);
        }
    }

    async fn read_info(&mut self) -> Result<()> {
        self.info = Some(json(self.api.get(&["jobs", &self.job, "info"])).await?);
        Ok(())
    }

    async fn acknowledge_delivered(&mut self) -> Result<()> {
        if !self.unacknowledged.is_empty() {
            self.api.acknowledge(&self.job, &self.unacknowledged).await?;
            self.unacknowledged.clear();
        }
        Ok(())
    }
}

impl Connection {
    pub(super) async fn acknowledge(&self, job: &str, rows: &[RowKey]) -> Result<()> {
        send(self.post(&["jobs", job, "ack"]).json(&json!({ "keys": rows }))).await.map(drop)
    }
}

#[async_trait]
impl RowReader for RemoteRows {
    async fn next(&mut self, mut interrupt: BoxFuture<'_, ()>) -> Result<NextRows> {
        // After an interruption the caller may not have delivered the last rows.
        if interrupt.as_mut().now_or_never().is_some() {
            return Ok(NextRows::Interrupted);
        }
        self.acknowledge_delivered().await?;
        if self.info.is_none() {
            self.read_info().await?;
        }
        let rows = tokio::select! {
            rows = self.read_rows() => rows?,
            () = interrupt => return Ok(NextRows::Interrupted),
        };
        if rows.is_empty() {
            if self.follows {
                self.read_info().await?;
            }
            return Ok(NextRows::End);
        }
        self.returned += rows.len();
        if self.options.take && self.options.lease.is_none() {
            self.unacknowledged.extend(rows.iter().map(|row| row.key));
        }
        Ok(NextRows::Rows(rows))
    }

    fn job_state(&self) -> State {
        self.info.as_ref().map_or(State::Running, |info| info.state)
    }

    fn is_complete(&self) -> bool {
        self.info.as_ref().is_some_and(|info| info.is_idle) || self.rows_left() == 0
    }

    /// The rows go to other takers when their leases expire.
    async fn give_back(mut self: Box<Self>, undelivered: Vec<RowKey>) -> Result<()> {
        self.unacknowledged.retain(|key| !undelivered.contains(key));
        self.acknowledge_delivered().await
    }
}
