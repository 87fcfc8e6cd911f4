//! Reading, taking and acknowledging an open bag's rows.

use axum::Json;
use axum::extract::{ConnectInfo, FromRequestParts, Query};
use axum::http::request::Parts;
use axum::http::{StatusCode, Version, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use taskbag_client::{BagRow, Client, RowEncoder, RowFormat, RowStream};
use taskbag_protocol::{JobHandle, ReadOptions, ResumePoint, RowKey};
use utoipa::{IntoParams, ToSchema};

use super::items::Format;
use super::row_stream::{as_events, as_lines, chunks};
use crate::api::body::{NO_PROXY_BUFFERING, json_lines};
use crate::api::events::event_stream;
use crate::api::extract::{JobInPath, JobPath, parse_seconds};
use crate::api::files::content_disposition;
use crate::connection::ConnectionHandle;
use crate::error::{Error, Result};
use crate::state::{Server, Shared};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RowsQuery {
    /// Continue until the bag is closed and finished.
    #[serde(default)]
    follow: bool,
    /// While following, keep to the order of the items.
    #[serde(default)]
    ordered: bool,
    #[param(inline)]
    format: Option<Format>,
    /// Stop after this many rows.
    limit: Option<usize>,
    /// Only for `take`. Each row gets a `key`, and goes to another taker unless that is acknowledged in this time.
    lease_seconds: Option<f64>,
    /// Give each row its `key`, also without a lease.
    #[serde(default)]
    keys: bool,
    /// Send `rows` events, each an array of rows, in place of `row` events. They are much faster to read.
    #[serde(default)]
    batched: bool,
    /// The middleware has already checked it.
    #[serde(rename = "ticket")]
    #[param(ignore)]
    _ticket: Option<String>,
}

/// What a request's headers and connection say about how to send rows.
pub struct Recipient {
    wants_events: bool,
    last_event_id: Option<ResumePoint>,
    /// Set if the protocol has no way to mark the end of a body.
    http_1_0: Option<ConnectionHandle>,
}

impl<S: Sync> FromRequestParts<S> for Recipient {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let text = |name: &str| parts.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let last_event_id = text("last-event-id").filter(|id| !id.is_empty()).map(|id| id.parse());
        let connection = parts.extensions.get::<ConnectInfo<ConnectionHandle>>().map(|info| info.0.clone());
        Ok(Self {
            wants_events: text("accept").is_some_and(|types| types.to_ascii_lowercase().contains("text/event-stream")),
            last_event_id: last_event_id
                .transpose()
                .map_err(|why| Error::bad_request(format!("Last-Event-ID: {why}")))?,
            http_1_0: connection.filter(|_| parts.version == Version::HTTP_10),
        })
    }
}

/// An open bag's rows
///
/// With `Accept: text/event-stream` each is a `row` event, and an `end` or `error` event comes last.
#[utoipa::path(
    get, path = "/jobs/{job}/results", operation_id = "getResults", security(("token" = []), ("ticket" = [])),
    params(JobPath, RowsQuery, ("Last-Event-ID" = Option<String>, Header, description = "Resume after this event.")),
    responses((status = OK, description = "The rows", content(
        (BagRow = "application/jsonl"), (String = "text/csv"), (String = "text/event-stream")
    )))
)]
pub async fn read(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Query(query): Query<RowsQuery>,
    recipient: Recipient,
) -> Result<Response> {
    if query.lease_seconds.is_some() {
        return Err(Error::bad_request("lease_seconds applies only to POST jobs/JOB/take"));
    }
    send_rows(&server, &handle, query, recipient, false).await
}

/// An open bag's rows so far, in the order of the items, each with its item as `input`
#[utoipa::path(
    get, path = "/jobs/{job}/inputs", operation_id = "getInputs", params(JobPath),
    responses((status = OK, description = "The rows", body = String, content_type = "application/jsonl"))
)]
pub async fn with_inputs(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    recipient: Recipient,
) -> Result<Response> {
    if let Some(connection) = recipient.http_1_0 {
        connection.reset_if_broken();
    }
    json_lines(server.client.input_rows(handle.id()), server.stop.clone()).await
}

/// The rows that no other taker has
///
/// Taking changes what others get, so the read-only token cannot do it.
#[utoipa::path(
    post, path = "/jobs/{job}/take", operation_id = "takeResults", params(JobPath, RowsQuery),
    responses((status = OK, description = "The rows", content(
        (BagRow = "application/jsonl"), (String = "text/csv"), (String = "text/event-stream")
    )))
)]
pub async fn take(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Query(query): Query<RowsQuery>,
    recipient: Recipient,
) -> Result<Response> {
    send_rows(&server, &handle, query, recipient, true).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acknowledgement {
    /// The `key` of each row.
    keys: Vec<String>,
}

/// Confirm that leased rows have been processed
#[utoipa::path(
    post, path = "/jobs/{job}/ack", operation_id = "acknowledgeResults", params(JobPath), request_body = Acknowledgement,
    responses((status = NO_CONTENT, description = "Nobody will take them again"))
)]
pub async fn acknowledge(JobInPath(handle): JobInPath, Json(body): Json<Acknowledgement>) -> Result<StatusCode> {
    let keys: Result<Vec<RowKey>, String> = body.keys.iter().map(|key| key.parse()).collect();
    handle.acknowledge(&keys.map_err(Error::bad_request)?).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn send_rows(
    server: &Server,
    handle: &JobHandle,
    query: RowsQuery,
    recipient: Recipient,
    take: bool,
) -> Result<Response> {
    if !handle.job().await?.spec.is_open_bag {
        return Err(Error::bad_request(format!("job {} is not an open bag: its status holds its result", handle.id())));
    }
    let lease = parse_seconds("lease_seconds", query.lease_seconds)?;
    let is_csv = query.format == Some(Format::Csv);
    let options = ReadOptions { in_order: query.follow && (query.ordered || is_csv), take, lease, limit: query.limit };
    let mut rows = RowStream::new(handle, options, query.follow)?;
    if let Some(point) = recipient.last_event_id.filter(|_| !take) {
        rows.resume_after(point).await?;
    }
    let chunks = chunks(rows, server.stop.clone());
    if recipient.wants_events && !is_csv {
        return Ok(event_stream(as_events(chunks, !take, query.batched)));
    }

    if let Some(connection) = recipient.http_1_0 {
        connection.reset_if_broken();
    }
    let (format, media_type, extension) = match is_csv {
        true => (RowFormat::Csv(Vec::new()), "text/csv; charset=utf-8", "csv"),
        false => (RowFormat::JsonLines, "application/jsonl", "jsonl"),
    };
    let headers = [
        (header::CONTENT_TYPE, media_type.to_owned()),
        (header::CONTENT_DISPOSITION, content_disposition(&format!("{}.{extension}", handle.id()))),
    ];
    let body = as_lines(chunks, RowEncoder { format, shows_keys: query.keys || lease.is_some() });
    Ok((headers, NO_PROXY_BUFFERING, body).into_response())
}
