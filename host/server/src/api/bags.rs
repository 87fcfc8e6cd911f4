//! Open bags: items in, rows out.

use axum::Json;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::header;
use axum::response::Response;
use futures::{StreamExt, stream};
use serde::Deserialize;
use taskbag_bag::{Bag, Following};
use taskbag_client::{Added, CsvRows, ItemFormat, ItemSource, RowStream, json_lines};

use super::InPath;
use super::body::Allowance;
use super::files::disposition;
use super::jobs::Detail;
use crate::error::{Error, Result};
use crate::{Server, Shared};

/// Room for the largest task and its id.
const MOST_ITEMS_BYTES: u64 = 257 << 20;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Format {
    Jsonl,
    Csv,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Adding {
    id: Option<String>,
    format: Option<Format>,
}

pub async fn add(
    State(server): Shared,
    InPath(bag): InPath,
    Query(how): Query<Adding>,
    body: Body,
) -> Result<Json<Added>> {
    let _place = server.uploads.acquire().await?;
    let items = Allowance::new("one request's items", MOST_ITEMS_BYTES).read_whole(body).await?;
    let source = ItemSource {
        name: "the items".into(),
        reader: Box::new(std::io::Cursor::new(items)),
        format: how.format.map(|format| if format == Format::Csv { ItemFormat::Csv } else { ItemFormat::JsonLines }),
        id_field: how.id,
    };
    server.client.add_items(&bag, source).await.map(Json).map_err(Error::of_input)
}

pub async fn close(State(server): Shared, InPath(bag): InPath) -> Result<Json<Detail>> {
    Detail::of(&server.client, &bag.close().await?).await
}

#[derive(Deserialize)]
pub struct Reading {
    #[serde(default)]
    follow: bool,
    #[serde(default)]
    ordered: bool,
    format: Option<Format>,
}

pub async fn results(State(server): Shared, InPath(bag): InPath, Query(how): Query<Reading>) -> Result<Response> {
    send_rows(&server, &bag, how, false).await
}

/// Taking changes what others get, so it is no `GET`, and the read-only token cannot do it.
pub async fn take(State(server): Shared, InPath(bag): InPath, Query(how): Query<Reading>) -> Result<Response> {
    send_rows(&server, &bag, how, true).await
}

async fn send_rows(server: &Server, bag: &Bag, how: Reading, take: bool) -> Result<Response> {
    if !bag.job().await?.spec.is_open_bag {
        return Err(Error::mistake(format!("job {} is no open bag: its status holds its result", bag.id())));
    }
    let csv = (how.format == Some(Format::Csv)).then(|| CsvRows::new(Vec::new()));
    let (media_type, extension) =
        if csv.is_some() { ("text/csv; charset=utf-8", "csv") } else { ("application/jsonl", "jsonl") };
    let rows =
        RowStream::new(bag, Following { in_order: how.follow && (how.ordered || csv.is_some()), take }, how.follow);
    // An error breaks the response off, so that a part is never taken for the whole.
    let lines = stream::try_unfold(Some((rows, csv)), |state| async {
        let Some((mut rows, mut csv)) = state else { return anyhow::Ok(None) };
        let handful = rows.next().await?;
        let lines = match &mut csv {
            Some(csv) => csv.encode(handful.as_deref().unwrap_or_default())?,
            None => json_lines(handful.as_deref().unwrap_or_default())?,
        };
        Ok(Some((lines, handful.map(|_| (rows, csv)))))
    });
    let stop = server.stop.clone();
    let stopped =
        stream::once(async move { stop.is_cancelled().then(|| Err(anyhow::anyhow!("the server is stopping"))) });
    let lines = lines.take_until(server.stop.clone().cancelled_owned()).chain(stopped.filter_map(std::future::ready));
    Ok(Response::builder()
        .header(header::CONTENT_TYPE, media_type)
        .header(header::CONTENT_DISPOSITION, disposition(&format!("{}.{extension}", bag.id())))
        .body(Body::from_stream(lines))?)
}
