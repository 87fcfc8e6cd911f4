//! An open bag's rows as the body of a response: lines, or server-sent events.

use axum::body::Body;
use axum::http::StatusCode;
use axum::response::sse::Event;
use futures::{FutureExt, Stream, StreamExt, stream};
use serde_json::json;
use taskbag_client::{BagRow, KeyedRow, NextRows, RowEncoder, RowReader, RowStream};
use taskbag_protocol::{ResumePoint, State};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::api::events::error_event;
use crate::error::{Error, Result};

pub enum Chunk {
    /// `resume_points` has one for each row, or none if an earlier row is still to come.
    Rows {
        rows: Vec<BagRow>,
        resume_points: Vec<ResumePoint>,
    },
    End(State),
}

/// The last item is an end or an error.
///
/// The rows are read by a task of their own, which outlives a client that disconnects. It can then finish a claim that
/// is under way, and give the rows back. It reads only when asked, so a slow client claims nothing in advance.
pub fn chunks(rows: RowStream, stop: CancellationToken) -> impl Stream<Item = Result<Chunk>> {
    let (requests, requested) = mpsc::channel(1);
    tokio::spawn(answer_requests(rows, requested, stop));
    stream::unfold(Some(requests), |requests| async {
        let requests = requests?;
        let (reply, replied) = oneshot::channel();
        requests.send(reply).await.ok();
        let chunk: Result<Chunk> = replied.await.unwrap_or_else(|error| Err(error.into()));
        let has_more = matches!(chunk, Ok(Chunk::Rows { .. }));
        Some((chunk, has_more.then_some(requests)))
    })
}

async fn answer_requests(
    mut stream: RowStream,
    mut requests: mpsc::Receiver<oneshot::Sender<Result<Chunk>>>,
    stop: CancellationToken,
) {
    let (mut undelivered, mut failure) = (Vec::new(), None);
    while let Some(mut reply) = requests.recv().await {
        let interrupt = stop.run_until_cancelled(reply.closed()).map(drop);
        let chunk = match stream.next(interrupt.boxed()).await {
            Ok(NextRows::Rows(rows)) => {
                let resume_points = rows.iter().filter_map(|row| stream.resume_point(row.key)).collect();
                Ok(Chunk::Rows { rows, resume_points })
            }
            Ok(NextRows::End) => Ok(Chunk::End(stream.job_state())),
            Ok(NextRows::Interrupted) => Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping")),
            Err(error) => Err(error.into()),
        };
        if chunk.is_err() {
            failure = Some((reply, chunk));
            break;
        }
        if let Err(Ok(Chunk::Rows { rows, .. })) = reply.send(chunk) {
            undelivered.extend(rows.iter().map(|row| row.key));
        }
    }
    if let Err(error) = Box::new(stream).give_back(undelivered).await {
        tracing::warn!("cannot give back rows that were taken but not sent: {error:#}");
    }
    // A stopping server waits for open responses, so this one stays open until its rows are back.
    if let Some((reply, error)) = failure {
        reply.send(error).ok();
    }
}

/// An error breaks the connection, so that the client cannot mistake a partial response for a complete one.
pub fn as_lines(chunks: impl Stream<Item = Result<Chunk>> + Send + 'static, encoder: RowEncoder) -> Body {
    let header = stream::iter([encoder.header().map_err(anyhow::Error::from)]);
    let lines = chunks.map(move |chunk| match chunk.map_err(|error| anyhow::anyhow!(error.message))? {
        Chunk::Rows { rows, .. } => {
            Ok(rows.iter().map(|row| encoder.encode(row)).collect::<Result<Vec<_>, _>>()?.concat())
        }
        Chunk::End(_) => Ok(Vec::new()),
    });
    Body::from_stream(header.chain(lines))
}

/// With `is_resumable`, an event has an id if no earlier row is still to come. With `is_batched`, it holds a whole chunk.
pub fn as_events(
    chunks: impl Stream<Item = Result<Chunk>>,
    is_resumable: bool,
    is_batched: bool,
) -> impl Stream<Item = anyhow::Result<Event>> {
    chunks.flat_map(move |chunk| {
        stream::iter(match chunk {
            Ok(Chunk::Rows { rows, resume_points }) => {
                let mut ids = resume_points.into_iter().filter(|_| is_resumable);
                if is_batched {
                    vec![rows_event(&rows, ids.next_back())]
                } else {
                    rows.iter().map(|row| row_event(row, ids.next())).collect()
                }
            }
            Ok(Chunk::End(state)) => {
                vec![Ok(Event::default().event("end").data(json!({ "state": state }).to_string()))]
            }
            Err(error) => vec![Ok(error_event(&error))],
        })
    })
}

fn row_event(row: &BagRow, id: Option<ResumePoint>) -> anyhow::Result<Event> {
    Ok(event("row", serde_json::to_string(&KeyedRow::from(row))?, id))
}

fn rows_event(rows: &[BagRow], id: Option<ResumePoint>) -> anyhow::Result<Event> {
    Ok(event("rows", serde_json::to_string(&Vec::from_iter(rows.iter().map(KeyedRow::from)))?, id))
}

fn event(name: &str, json: String, id: Option<ResumePoint>) -> Event {
    let event = Event::default().event(name).data(json);
    if let Some(id) = id { event.id(id.to_string()) } else { event }
}
