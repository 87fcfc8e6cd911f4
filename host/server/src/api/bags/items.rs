//! Adding items to an open bag, and closing it.

use axum::Json;
use axum::body::Body;
use axum::extract::Query;
use serde::Deserialize;
use taskbag_client::{Added, Client, Delimiter, ItemBatch, ItemFormat, ItemSource, add_batch};
use taskbag_protocol::AddOutcome;
use utoipa::{IntoParams, ToSchema};

use crate::api::body::BodyLimit;
use crate::api::extract::{JobInPath, JobPath};
use crate::api::jobs::JobDetail;
use crate::error::{Error, Result};
use crate::state::Shared;

/// Room for the largest task and its id.
const MAX_ITEMS_BYTES: u64 = 257 << 20;
/// Room for a full batch with the longest ids, which may end with the largest task.
const MAX_BATCH_BYTES: u64 = 384 << 20;

#[derive(Clone, Copy, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Jsonl,
    Csv,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum InputFormat {
    Json,
    Jsonl,
    Csv,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AddQuery {
    /// The field that identifies each item.
    id: Option<String>,
    #[param(inline)]
    format: Option<InputFormat>,
    /// What separates the fields of CSV: one character, or `tab`.
    delimiter: Option<String>,
}

/// Add a task to an open bag for each line or row
#[utoipa::path(
    post, path = "/jobs/{job}/items", operation_id = "addItems", params(JobPath, AddQuery),
    request_body(content((String = "application/jsonl"), (String = "text/csv"))),
    responses((status = OK, description = "How many items were new", body = Added))
)]
pub async fn add(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Query(query): Query<AddQuery>,
    body: Body,
) -> Result<Json<Added>> {
    let _permit = server.uploads.acquire().await?;
    let items = BodyLimit::new("one request's items", MAX_ITEMS_BYTES).read_whole(body).await?;
    let source = ItemSource {
        name: "the items".into(),
        reader: Box::new(std::io::Cursor::new(items)),
        format: query.format.map(|format| match format {
            InputFormat::Json => ItemFormat::Json,
            InputFormat::Jsonl => ItemFormat::JsonLines,
            InputFormat::Csv => ItemFormat::Csv,
        }),
        delimiter: query.delimiter.map(|text| text.parse::<Delimiter>()).transpose()?,
        id_field: query.id,
    };
    Ok(Json(server.client.add_items(handle.id(), source).await?))
}

/// Add items that have been parsed and given their ids, in one atomic step
#[utoipa::path(
    post, path = "/jobs/{job}/batches", operation_id = "addBatch", params(JobPath), request_body = ItemBatch,
    responses((status = OK, description = "How many items were new", body = AddOutcome))
)]
pub async fn add_parsed(Shared(server): Shared, JobInPath(handle): JobInPath, body: Body) -> Result<Json<AddOutcome>> {
    let _permit = server.uploads.acquire().await?;
    let batch = BodyLimit::new("a batch of items", MAX_BATCH_BYTES).read_whole(body).await?;
    let batch = serde_json::from_slice(&batch).map_err(|why| Error::bad_request(why.to_string()))?;
    Ok(Json(add_batch(&handle, batch).await?))
}

/// Declare that no more items will be added
#[utoipa::path(
    post, path = "/jobs/{job}/close", operation_id = "closeBag", params(JobPath),
    responses((status = OK, description = "The closed bag", body = JobDetail))
)]
pub async fn close(Shared(server): Shared, JobInPath(handle): JobInPath) -> Result<Json<JobDetail>> {
    JobDetail::of(&server.client, &handle.close().await?).await
}
