//! Uploads in parts. Any server of the pool can take any part, and a client can ask which have arrived.

use std::collections::BTreeMap;

use axum::Json;
use axum::body::Body;
use axum::extract::Path;
use axum::http::StatusCode;
use taskbag_client::{DataStatus, FileEntry, NewUpload, UploadProgress, UploadedFiles};
use taskbag_protocol::{Content, DataSet, Folder, Listing, PART_BYTES, Upload, UploadId};

use crate::api::body::{Binary, BodyLimit};
use crate::api::data::{MAX_COMPANIONS, extension, plain_name, store};
use crate::error::{Error, Result};
use crate::state::{Server, Shared};

const MAX_OPEN_UPLOADS: usize = 1000;
/// Room for the largest folder, with paths of ordinary length.
const MAX_LIST_BYTES: u64 = 256 << 20;

/// Start an upload, or find out how far it has come
///
/// An upload with the same id and size is continued, for 48 hours after its start.
#[utoipa::path(
    put, path = "/uploads/{id}", operation_id = "startUpload", params(("id" = String, Path)), request_body = NewUpload,
    responses((status = OK, description = "The parts that have arrived", body = UploadProgress))
)]
pub async fn start(
    Shared(server): Shared,
    Path(id): Path<String>,
    Json(NewUpload { bytes }): Json<NewUpload>,
) -> Result<Json<UploadProgress>> {
    let (pool, user, id) = (&server.client.pool, server.client.caller.name(), parse_id(&id)?);
    BodyLimit::new("a data set", server.config.max_upload_bytes).check(bytes)?;
    let is_known = pool.upload(user, &id).await.is_ok_and(|upload| upload.bytes == bytes);
    if !is_known && check_room(&server, bytes).await.is_err() {
        pool.cancel_idle_uploads(user).await?;
        check_room(&server, bytes).await?;
    }
    let parts = pool.upload_parts(&pool.start_upload(user, &id, bytes).await?).await?;
    let received = parts.into_iter().map(|(number, _)| number).collect();
    Ok(Json(UploadProgress { part_bytes: PART_BYTES as u64, received }))
}

async fn check_room(server: &Server, bytes: u64) -> Result<()> {
    let user = server.client.caller.name();
    if server.client.pool.uploads_of(user).await?.len() >= MAX_OPEN_UPLOADS {
        return Err(Error::forbidden(format!("a user may have {MAX_OPEN_UPLOADS} uploads under way: let some finish")));
    }
    server.client.check_room_for(user, bytes).await?;
    Ok(())
}

/// Send one part of an upload
#[utoipa::path(
    put, path = "/uploads/{id}/parts/{number}", operation_id = "putUploadPart",
    params(("id" = String, Path), ("number" = u64, Path)), request_body(content((Binary = "application/octet-stream"))),
    responses((status = NO_CONTENT, description = "It is stored"))
)]
pub async fn put_part(
    Shared(server): Shared,
    Path((id, number)): Path<(String, u64)>,
    body: Body,
) -> Result<StatusCode> {
    let _permit = server.uploads.acquire().await?;
    // The body is read first, so that a client which is still sending gets the answer and not a broken connection.
    let bytes = BodyLimit::new("a part", PART_BYTES as u64).read_whole(body).await?;
    server.client.pool.put_upload_part(&find(&server, &id).await?, number, bytes).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Make a data set of an upload
#[utoipa::path(
    post, path = "/uploads/{id}/finish", operation_id = "finishUpload", params(("id" = String, Path)),
    request_body = UploadedFiles, responses((status = OK, description = "The stored data set", body = DataStatus))
)]
pub async fn finish(Shared(server): Shared, Path(id): Path<String>, body: Body) -> Result<Json<DataStatus>> {
    let (client, pool) = (&server.client, &server.client.pool);
    let _permit = server.uploads.acquire().await?;
    let described = BodyLimit::new("the list of files", MAX_LIST_BYTES).read_whole(body).await?;
    let upload = find(&server, &id).await?;
    let UploadedFiles { name, folder, files } =
        serde_json::from_slice(&described).map_err(|why| Error::bad_request(why.to_string()))?;
    if files.iter().try_fold(0, |sum: u64, file| sum.checked_add(file.bytes)) != Some(upload.bytes) {
        return Err(Error::bad_request(format!("the sizes of the files must add up to {} bytes", upload.bytes)));
    }
    let is_temporary = name.is_none();
    let name = name.unwrap_or_else(|| format!("upload-{:016x}", u64::from_le_bytes(pool.env().random())));
    let name = client.new_data_set_name(&name).await?;
    if name.owner != *client.caller.name() {
        client.check_room_for(&name.owner, upload.bytes).await?;
    }

    let (stored, content) = (pool.folder(&upload.folder), pool.upload_content(&upload).await?);
    let mut data_set =
        DataSet { is_temporary, ..DataSet::empty(name.to_string(), String::new(), &stored, pool.env().now()) };
    match folder {
        Some(folder) => fill_with_folder(&mut data_set, &stored, &folder, files, &content).await?,
        None => fill_with_file(&mut data_set, &files, &content)?,
    }
    pool.finish_upload(&upload).await?;
    store(&server, data_set).await
}

async fn fill_with_folder(
    data_set: &mut DataSet,
    stored: &Folder,
    name: &str,
    files: Vec<FileEntry>,
    content: &Content,
) -> Result<()> {
    let sizes = files.into_iter().map(|file| (file.path, file.bytes)).collect();
    let listing = Listing::of_concatenated(sizes, content).map_err(Error::bad_request)?;
    data_set.file_name = plain_name(name)?;
    data_set.content = stored.put_listing(&listing).await?;
    data_set.folder_size = Some(listing.size());
    Ok(())
}

fn fill_with_file(data_set: &mut DataSet, files: &[FileEntry], content: &Content) -> Result<()> {
    let mut files = files.iter().zip(content.split(files.iter().map(|file| file.bytes)));
    let (main, content) = files.next().ok_or_else(|| Error::bad_request("the upload has no file"))?;
    let mut companions = BTreeMap::new();
    for (file, content) in files {
        if companions.insert(extension(&file.path)?, content).is_some() || companions.len() > MAX_COMPANIONS {
            let rule = format!("up to {MAX_COMPANIONS} companions, each with an extension of its own");
            return Err(Error::bad_request(format!("{} cannot take {}: send {rule}", main.path, file.path)));
        }
    }
    (data_set.file_name, data_set.content, data_set.companions) = (plain_name(&main.path)?, content, companions);
    Ok(())
}

/// Give an upload up
#[utoipa::path(
    delete, path = "/uploads/{id}", operation_id = "cancelUpload", params(("id" = String, Path)),
    responses((status = NO_CONTENT, description = "Its parts are deleted"))
)]
pub async fn cancel(Shared(server): Shared, Path(id): Path<String>) -> Result<StatusCode> {
    server.client.pool.cancel_upload(&find(&server, &id).await?).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn find(server: &Server, id: &str) -> Result<Upload> {
    Ok(server.client.pool.upload(server.client.caller.name(), &parse_id(id)?).await?)
}

fn parse_id(text: &str) -> Result<UploadId> {
    text.parse().map_err(|why: taskbag_protocol::Error| Error::bad_request(why.to_string()))
}
