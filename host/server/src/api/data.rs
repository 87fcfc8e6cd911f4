//! Data sets. An upload streams into the store, and takes its name only once it is whole.

use std::collections::BTreeMap;
use std::fmt::Display;

use axum::Json;
use axum::extract::{FromRequest, Multipart, Path, Query, Request, State};
use axum::http::{StatusCode, header};
use bytes::Bytes;
use futures::Stream;
use serde::Deserialize;
use taskbag_bag::{Content, DataSet, Folder};
use taskbag_client::DataStatus;

use super::body::{Allowance, patiently};
use super::check_name;
use crate::Shared;
use crate::error::{Error, Result};

const MOST_COMPANIONS: usize = 32;
const MOST_FILE_NAME_BYTES: usize = 255;
const MOST_EXTENSION_BYTES: usize = 16;

pub async fn list(State(server): Shared) -> Result<Json<Vec<DataStatus>>> {
    Ok(Json(server.client.pool.data_sets().await?.into_iter().map(DataStatus::from).collect()))
}

pub async fn remove(State(server): Shared, Path(name): Path<String>) -> Result<StatusCode> {
    check_name("a data set", &name)?;
    server.client.pool.remove_data_set(&name).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Naming {
    file: Option<String>,
}

pub async fn upload(
    State(server): Shared,
    Path(name): Path<String>,
    Query(naming): Query<Naming>,
    request: Request,
) -> Result<Json<DataStatus>> {
    check_name("a data set", &name)?;
    let (pool, allowance) = (&server.client.pool, Allowance::new("a data set", server.config.most_upload_bytes));
    allowance.expect(request.body())?;
    let _place = server.uploads.acquire().await?;
    let mut upload = Upload { folder: pool.new_data_folder(), allowance };
    let received = if is_form(&request) {
        upload.form(request).await
    } else {
        upload.single(naming.file.as_deref().unwrap_or(&name), request).await
    };
    if received.is_err() {
        // What this leaves behind, `gc` collects.
        upload.folder.clear_except(&[]).await.ok();
    }
    let Files { file_name, content, companions } = received?;
    let (folder, at) = (upload.folder.path().into(), pool.env().now());
    let data_set = DataSet { name, file_name, folder, content, companions, at };
    pool.put_data_set(&data_set).await?;
    Ok(Json(data_set.into()))
}

struct Upload {
    folder: Folder,
    allowance: Allowance,
}

struct Files {
    file_name: String,
    content: Content,
    companions: BTreeMap<String, Content>,
}

impl Upload {
    async fn single(&mut self, name: &str, request: Request) -> Result<Files> {
        let file_name = plain_name(name)?;
        let content = self.store(request.into_body().into_data_stream()).await?;
        Ok(Files { file_name, content, companions: BTreeMap::new() })
    }

    /// The first part is the main file, and the others are its companions.
    async fn form(&mut self, request: Request) -> Result<Files> {
        let mut form = Multipart::from_request(request, &()).await.map_err(|why| Error::mistake(why.body_text()))?;
        let first = patiently(form.next_field()).await?.ok_or_else(|| Error::mistake("the form holds no file"))?;
        let file_name = plain_name(first.file_name().unwrap_or_default())?;
        let (content, mut companions) = (self.store(first).await?, BTreeMap::new());
        while let Some(part) = patiently(form.next_field()).await? {
            let extension = extension(part.file_name().unwrap_or_default())?;
            if companions.contains_key(&extension) || companions.len() == MOST_COMPANIONS {
                let rule = format!("up to {MOST_COMPANIONS} companions, each with an extension of its own");
                return Err(Error::mistake(format!("{file_name} cannot take this .{extension}: send {rule}")));
            }
            companions.insert(extension, self.store(part).await?);
        }
        Ok(Files { file_name, content, companions })
    }

    async fn store<E: Display>(&mut self, mut chunks: impl Stream<Item = Result<Bytes, E>> + Unpin) -> Result<Content> {
        let mut writer = self.folder.writer();
        while let Some(chunk) = self.allowance.next_chunk(&mut chunks).await? {
            writer.write(&chunk).await?;
        }
        Ok(writer.finish().await?)
    }
}

fn is_form(request: &Request) -> bool {
    let kind = request.headers().get(header::CONTENT_TYPE);
    kind.is_some_and(|kind| kind.as_bytes().to_ascii_lowercase().starts_with(b"multipart/form-data"))
}

/// Some senders give a whole path.
fn plain_name(given: &str) -> Result<String> {
    let name = given.rsplit(['/', '\\']).next().unwrap_or_default();
    if matches!(name, "" | "." | "..") || name.len() > MOST_FILE_NAME_BYTES || name.contains(char::is_control) {
        let rule = format!("1 to {MOST_FILE_NAME_BYTES} bytes, without control characters");
        return Err(Error::mistake(format!("{given:?} cannot name a file: use {rule}")));
    }
    Ok(name.into())
}

fn extension(name: &str) -> Result<String> {
    let is_plain = |text: &&str| {
        (1..=MOST_EXTENSION_BYTES).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let extension = name.rsplit_once('.').map(|(_, extension)| extension).filter(is_plain);
    let fault = || Error::mistake(format!("the companion {name:?} needs an extension of letters and digits"));
    extension.map(str::to_ascii_lowercase).ok_or_else(fault)
}
