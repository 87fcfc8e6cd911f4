//! Data sets. An upload streams into the store, and takes its name only once it is whole.

use std::collections::BTreeMap;
use std::fmt::Display;

use axum::Json;
use axum::extract::{FromRequest, Multipart, Path, Query, Request};
use axum::http::{StatusCode, header};
use bytes::Bytes;
use futures::Stream;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use taskbag_client::{Client, DataStatus};
use taskbag_protocol::{Access, Content, DataSet, Folder, Listing, MAX_FOLDER_FILES, check_path};
use taskbag_sandbox::is_extension;
use utoipa::{IntoParams, ToSchema};

use super::body::{Binary, BodyLimit, with_idle_timeout};
use crate::error::{Error, Result};
use crate::state::{Server, Shared};

pub const MAX_COMPANIONS: usize = 32;
const MAX_FILE_NAME_BYTES: usize = 255;

/// List the data sets
#[utoipa::path(
    get, path = "/data", operation_id = "listData",
    responses((status = OK, description = "The data sets, by name", body = Vec<DataStatus>))
)]
pub async fn list(Shared(server): Shared) -> Result<Json<Vec<DataStatus>>> {
    Ok(Json(server.client.data_sets().await?))
}

/// Delete a data set
#[utoipa::path(
    delete, path = "/data/{name}", operation_id = "removeData", params(("name" = String, Path)),
    responses((status = NO_CONTENT, description = "It is deleted"))
)]
pub async fn remove(Shared(server): Shared, Path(name): Path<String>) -> Result<StatusCode> {
    let pool = &server.client.pool;
    let data_set = pool.data_set(&server.client.data_set_name(&name, Access::Write).await?.to_string()).await?;
    pool.remove_data_set(&data_set.name).await?;
    server.directory.refresh().await;
    log_change(&server, "remove", &data_set).await;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct UploadQuery {
    /// The file's name, when it is not sent in a form.
    file: Option<String>,
    /// Stores a folder of this name. Each part of the form is one of its files, and the part's file name is its path
    /// in the folder, percent-encoded.
    folder: Option<String>,
}

/// Store a file, a form of a file and its companions, or a form of a folder's files
#[utoipa::path(
    put, path = "/data/{name}", operation_id = "putData", params(("name" = String, Path), UploadQuery),
    request_body(content((Binary = "application/octet-stream"), (UploadForm = "multipart/form-data"))),
    responses((status = OK, description = "The stored data set", body = DataStatus))
)]
pub async fn upload(
    Shared(server): Shared,
    Path(name): Path<String>,
    Query(query): Query<UploadQuery>,
    request: Request,
) -> Result<Json<DataStatus>> {
    let (pool, name) = (&server.client.pool, server.client.new_data_set_name(&name).await?);
    let room = server.client.check_room_for(&name.owner, 1).await?;
    let limit = BodyLimit::new("a data set", server.config.max_upload_bytes).within(room);
    limit.check_announced_size(request.body())?;
    let _permit = server.uploads.acquire().await?;
    let folder = pool.new_data_folder();
    let data_set = DataSet::empty(name.to_string(), String::new(), &folder, pool.env().now());
    let mut upload = Upload { data_set, folder, limit };
    let received = match &query.folder {
        Some(folder) => upload.folder_form(folder, request).await,
        None if is_form(&request) => upload.form(request).await,
        None => upload.single(query.file.as_deref().unwrap_or(&name.name), request).await,
    };
    if received.is_err() {
        // `gc` collects whatever this leaves.
        upload.folder.clear_except(&[]).await.ok();
    }
    received?;
    store(&server, upload.data_set).await
}

/// Gives a data set whose files are stored its name.
pub async fn store(server: &Server, data_set: DataSet) -> Result<Json<DataStatus>> {
    let data_set = DataSet { at: server.client.pool.env().now(), ..data_set };
    server.client.pool.put_data_set(&data_set).await?;
    log_change(server, "put", &data_set).await;
    Ok(Json(data_set.into()))
}

async fn log_change(server: &Server, action: &str, data_set: &DataSet) {
    if !data_set.is_temporary {
        server.client.log_change(action, format!("data set {}", data_set.name)).await;
    }
}

/// Add companions to a stored file, or replace them
#[utoipa::path(
    post, path = "/data/{name}/companions", operation_id = "addCompanions", params(("name" = String, Path)),
    request_body(content((UploadForm = "multipart/form-data"))),
    responses((status = OK, description = "The data set", body = DataStatus))
)]
pub async fn add_companions(
    Shared(server): Shared,
    Path(name): Path<String>,
    request: Request,
) -> Result<Json<DataStatus>> {
    let (pool, name) = (&server.client.pool, server.client.data_set_name(&name, Access::Write).await?);
    let data_set = pool.data_set(&name.to_string()).await?;
    if data_set.folder_size.is_some() {
        return Err(Error::bad_request(format!("{name} is a folder, which has no companions: upload it again")));
    }
    let room = server.client.check_room_for(&name.owner, 1).await?;
    let limit = BodyLimit::new("a data set", server.config.max_upload_bytes).after(data_set.size()).within(room);
    limit.check_announced_size(request.body())?;
    let _permit = server.uploads.acquire().await?;
    let mut upload = Upload { folder: pool.folder(&data_set.folder), data_set, limit };
    let companions = upload.companions(read_form(request).await?).await?;
    let data_set = pool.add_companions(&upload.data_set, &companions).await?;
    log_change(&server, "add to", &data_set).await;
    Ok(Json(data_set.into()))
}

/// The main file, unless it is stored already, and then its companions.
#[derive(ToSchema)]
struct UploadForm {
    #[expect(dead_code, reason = "only the OpenAPI document uses it, since the parts are streamed")]
    file: Vec<Binary>,
}

struct Upload {
    data_set: DataSet,
    folder: Folder,
    limit: BodyLimit,
}

impl Upload {
    async fn single(&mut self, name: &str, request: Request) -> Result<()> {
        self.data_set.file_name = plain_name(name)?;
        self.data_set.content = self.store(request.into_body().into_data_stream()).await?;
        Ok(())
    }

    /// The first part is the main file, and the others are its companions.
    async fn form(&mut self, request: Request) -> Result<()> {
        let mut form = read_form(request).await?;
        let first =
            with_idle_timeout(form.next_field()).await?.ok_or_else(|| Error::bad_request("the form holds no file"))?;
        self.data_set.file_name = plain_name(first.file_name().unwrap_or_default())?;
        self.data_set.content = self.store(first).await?;
        self.data_set.companions = self.companions(form).await?;
        Ok(())
    }

    /// Stores the rest of the form, and returns its files by extension.
    async fn companions(&mut self, mut form: Multipart) -> Result<BTreeMap<String, Content>> {
        let mut added = BTreeMap::new();
        while let Some(part) = with_idle_timeout(form.next_field()).await? {
            let extension = extension(part.file_name().unwrap_or_default())?;
            let DataSet { file_name, companions, .. } = &self.data_set;
            let others = companions.keys().filter(|known| **known != extension && !added.contains_key(*known));
            if added.contains_key(&extension) || added.len() + others.count() >= MAX_COMPANIONS {
                let rule = format!("up to {MAX_COMPANIONS} companions, each with an extension of its own");
                return Err(Error::bad_request(format!("{file_name} cannot take this .{extension}: send {rule}")));
            }
            added.insert(extension, self.store(part).await?);
        }
        Ok(added)
    }

    /// All the files go through one writer, so that small ones share blobs.
    async fn folder_form(&mut self, name: &str, request: Request) -> Result<()> {
        self.data_set.file_name = plain_name(name)?;
        let mut form = read_form(request).await?;
        let (mut writer, mut files) = (self.folder.writer(), Vec::new());
        while let Some(mut part) = with_idle_timeout(form.next_field()).await? {
            if files.len() == MAX_FOLDER_FILES {
                return Err(Error::bad_request(format!("a folder may have {MAX_FOLDER_FILES} files")));
            }
            let (path, mut size) = (path_in_folder(part.file_name().unwrap_or_default())?, 0);
            while let Some(chunk) = self.limit.next_chunk(&mut part).await? {
                writer.write(&chunk).await?;
                size += chunk.len() as u64;
            }
            files.push((path, size));
        }
        let listing = Listing::of_concatenated(files, &writer.finish().await?).map_err(Error::bad_request)?;
        self.data_set.content = self.folder.put_listing(&listing).await?;
        self.data_set.folder_size = Some(listing.size());
        Ok(())
    }

    async fn store<E: Display>(&mut self, mut chunks: impl Stream<Item = Result<Bytes, E>> + Unpin) -> Result<Content> {
        let mut writer = self.folder.writer();
        while let Some(chunk) = self.limit.next_chunk(&mut chunks).await? {
            writer.write(&chunk).await?;
        }
        Ok(writer.finish().await?)
    }
}

async fn read_form(request: Request) -> Result<Multipart> {
    Multipart::from_request(request, &()).await.map_err(|why| Error::bad_request(why.body_text()))
}

fn path_in_folder(encoded: &str) -> Result<String> {
    let not_text = |_| Error::bad_request(format!("the path {encoded:?} is not UTF-8"));
    let path = percent_decode_str(encoded).decode_utf8().map_err(not_text)?;
    check_path(&path).map_err(Error::bad_request)?;
    Ok(path.into())
}

fn is_form(request: &Request) -> bool {
    let kind = request.headers().get(header::CONTENT_TYPE);
    kind.is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"multipart/form-data"))
}

/// Some senders give a whole path.
pub fn plain_name(given: &str) -> Result<String> {
    let name = given.rsplit(['/', '\\']).next().unwrap_or_default();
    if matches!(name, "" | "." | "..") || name.len() > MAX_FILE_NAME_BYTES || name.contains(char::is_control) {
        let rule = format!("1 to {MAX_FILE_NAME_BYTES} bytes, without control characters");
        return Err(Error::bad_request(format!("{given:?} cannot name a file: use {rule}")));
    }
    Ok(name.into())
}

pub fn extension(name: &str) -> Result<String> {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension).filter(|extension| is_extension(extension));
    let fault =
        || Error::bad_request(format!("the companion {name:?} needs an extension of letters, digits and hyphens"));
    extension.map(str::to_ascii_lowercase).ok_or_else(fault)
}
