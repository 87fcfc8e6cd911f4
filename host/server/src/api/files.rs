//! Output files, output folders and attachments. A plugin wrote them, so they go out as plain bytes that no browser will run.

use std::ops::Range;
use std::time::SystemTime;

use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use taskbag_client::FileStatus;
use taskbag_protocol::{Content, Job, JobHandle, Listing};
use utoipa::{IntoParams, ToSchema};

use super::body::Binary;
use super::extract::{JobInPath, JobPath};
use crate::authorize::TokenId;
use crate::error::{Error, Result};
use crate::state::Shared;

type JobAndName = Path<(String, String)>;

#[derive(Serialize, ToSchema)]
pub struct Ticket {
    ticket: String,
}

/// A ticket for the job's files, attachments and results
#[utoipa::path(
    get, path = "/jobs/{job}/ticket", operation_id = "getTicket", params(JobPath),
    responses((status = OK, description = "A ticket that is valid for ten minutes", body = Ticket))
)]
pub async fn ticket(
    Shared(server): Shared,
    JobInPath(handle): JobInPath,
    Extension(TokenId(token)): Extension<TokenId>,
) -> Result<Json<Ticket>> {
    let job = handle.job().await?.id.to_string();
    Ok(Json(Ticket { ticket: server.tickets.issue(&token, &job, SystemTime::now()) }))
}

/// Download an output file
#[utoipa::path(
    get, path = "/jobs/{job}/files/{name}", operation_id = "getFile", params(JobPath, ("name" = String, Path)),
    security(("token" = []), ("ticket" = [])),
    responses(
        (status = OK, description = "The file", content((Binary = "application/octet-stream"))),
        (status = PARTIAL_CONTENT, description = "The requested range", content((Binary = "application/octet-stream")))
    )
)]
pub async fn output(JobInPath(handle): JobInPath, Path((_, name)): JobAndName, headers: HeaderMap) -> Result<Response> {
    send(&handle, &name, |file| file.media_type.is_none(), &headers).await
}

/// Download an attachment
#[utoipa::path(
    get, path = "/jobs/{job}/attachments/{name}", operation_id = "getAttachment", params(JobPath, ("name" = String, Path)),
    security(("token" = []), ("ticket" = [])),
    responses(
        (status = OK, description = "The file", content((Binary = "application/octet-stream"))),
        (status = PARTIAL_CONTENT, description = "The requested range", content((Binary = "application/octet-stream")))
    )
)]
pub async fn attachment(
    JobInPath(handle): JobInPath,
    Path((_, name)): JobAndName,
    headers: HeaderMap,
) -> Result<Response> {
    send(&handle, &name, |file| file.media_type.is_some(), &headers).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FolderQuery {
    /// Download only the file that has this path in the folder.
    path: Option<String>,
}

/// Download an output folder as a tar archive, or one file of it
#[utoipa::path(
    get, path = "/jobs/{job}/folders/{name}", operation_id = "getFolder",
    params(JobPath, ("name" = String, Path), FolderQuery), security(("token" = []), ("ticket" = [])),
    responses(
        (status = OK, description = "The archive or the file", content((Binary = "application/octet-stream"))),
        (status = PARTIAL_CONTENT, description = "The requested range", content((Binary = "application/octet-stream")))
    )
)]
pub async fn folder(
    JobInPath(handle): JobInPath,
    Path((_, name)): JobAndName,
    Query(query): Query<FolderQuery>,
    headers: HeaderMap,
) -> Result<Response> {
    let job = handle.job().await?;
    let listing = output_folder(&handle, &job, &name).await?;
    let Some(path) = query.path else {
        let archive = tar_archive(&name, &listing).map_err(anyhow::Error::from)?;
        return send_content(&handle, &job, &format!("{name}.tar"), archive, &headers);
    };
    let content = listing.get(&path).ok_or_else(|| Error::not_found(format!("{name:?} has no {path:?}")))?;
    send_content(&handle, &job, path.rsplit('/').next().unwrap_or_default(), content.clone(), &headers)
}

#[derive(Serialize, ToSchema)]
pub struct FolderFile {
    path: String,
    bytes: u64,
}

/// List the files of an output folder
#[utoipa::path(
    get, path = "/jobs/{job}/folders/{name}/files", operation_id = "listFolder", params(JobPath, ("name" = String, Path)),
    responses((status = OK, description = "The files, by path", body = Vec<FolderFile>))
)]
pub async fn folder_files(JobInPath(handle): JobInPath, Path((_, name)): JobAndName) -> Result<Json<Vec<FolderFile>>> {
    let listing = output_folder(&handle, &handle.job().await?, &name).await?;
    Ok(Json(listing.iter().map(|(path, content)| FolderFile { path: path.into(), bytes: content.size() }).collect()))
}

async fn output_folder(handle: &JobHandle, job: &Job, name: &str) -> Result<Listing> {
    let found = job.spec.output_folders().find(|folder| folder.name == name);
    match found.filter(|_| job.state == taskbag_protocol::State::Done) {
        Some(folder) => Ok(handle.output_folder(job, &folder.key.option).await?),
        None => Err(Error::not_found(format!("job {} is {} and has no folder {name:?}", job.id, job.state))),
    }
}

/// Describes the archive as content whose headers are inline, so that it streams, and resumes, as any file does.
fn tar_archive(name: &str, listing: &Listing) -> std::io::Result<Content> {
    const BLOCK_BYTES: u64 = 512;
    static ZEROS: [u8; 2 * BLOCK_BYTES as usize] = [0; _];
    let mut pieces = Vec::new();
    let mut headers = tar::Builder::new(Vec::new());
    for (path, content) in listing.iter() {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.size());
        header.set_mode(0o644);
        // With no data to copy, this writes only the header, after the extra entry that a long path needs.
        headers.append_data(&mut header, format!("{name}/{path}"), std::io::empty())?;
        let padding = content.size().next_multiple_of(BLOCK_BYTES) - content.size();
        pieces.push(Content::inline(std::mem::take(headers.get_mut())));
        pieces.extend([content.clone(), Content::inline(&ZEROS[..padding as usize])]);
    }
    pieces.push(Content::inline(&ZEROS[..]));
    Ok(pieces.into_iter().collect())
}

async fn send(
    handle: &JobHandle,
    name: &str,
    is_of_kind: fn(&FileStatus) -> bool,
    headers: &HeaderMap,
) -> Result<Response> {
    let job = handle.job().await?;
    let is_wanted = |file: FileStatus| file.name == name && is_of_kind(&file);
    let mut named = job.outputs.iter().filter(|output| FileStatus::of(&job, output).is_some_and(is_wanted));
    let Some(output) = named.next() else {
        return Err(Error::not_found(format!("job {} is {} and has no {name:?}", job.id, job.state)));
    };
    // An earlier release accepted such a job from the command line.
    if named.next().is_some() {
        let message = format!("job {} has several outputs named {name:?}: `taskbag wait {0}` saves them", job.id);
        return Err(Error::new(StatusCode::CONFLICT, message));
    }
    send_content(handle, &job, name, output.content.clone(), headers)
}

pub fn send_content(
    handle: &JobHandle,
    job: &Job,
    name: &str,
    content: Content,
    headers: &HeaderMap,
) -> Result<Response> {
    let size = content.size();
    // After a retry or a redo, the file may have other bytes of the same length.
    let etag = format!("\"{}-{}-{size}\"", job.id, job.generation);
    let is_current = headers.get(header::IF_RANGE).is_none_or(|known| *known == etag);
    let asked =
        headers.get(header::RANGE).filter(|_| is_current).and_then(|text| parse_range(text.to_str().ok()?, size));
    let mut response = Response::builder().header(header::ACCEPT_RANGES, "bytes").header(header::ETAG, etag);
    if let Some(Range { start, end }) = asked {
        if start >= end {
            let error = Error::new(StatusCode::RANGE_NOT_SATISFIABLE, format!("{name:?} has only {size} bytes"));
            return Ok(([(header::CONTENT_RANGE, format!("bytes */{size}"))], error).into_response());
        }
        let content_range = format!("bytes {start}-{}/{size}", end - 1);
        response = response.status(StatusCode::PARTIAL_CONTENT).header(header::CONTENT_RANGE, content_range);
    }
    let range = asked.unwrap_or(0..size);
    Ok(response
        .header(header::CONTENT_TYPE, "application/octet-stream")
        .header(header::CONTENT_LENGTH, range.end - range.start)
        .header(header::CONTENT_DISPOSITION, content_disposition(name))
        .header(header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox")
        .body(Body::from_stream(handle.folder().reader(content).stream(range)))?)
}

/// Tells a browser to save the response under `name`.
pub fn content_disposition(name: &str) -> String {
    let encoded: String = url::form_urlencoded::byte_serialize(name.as_bytes()).collect();
    format!("attachment; filename*=UTF-8''{}", encoded.replace('+', "%20").replace('*', "%2A"))
}

/// Reads a single range of bytes. HTTP lets a server answer any other with the whole file.
fn parse_range(text: &str, size: u64) -> Option<Range<u64>> {
    match text.strip_prefix("bytes=")?.trim().split_once('-')? {
        ("", length) => Some(size.saturating_sub(length.parse().ok()?)..size),
        (first, "") => Some(first.parse().ok()?..size),
        (first, last) => {
            let (first, last): (u64, u64) = (first.parse().ok()?, last.parse().ok()?);
            (first <= last).then(|| first..last.saturating_add(1).min(size))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_cut_to_the_file() {
        for (text, expected) in [
            ("bytes=0-0", Some(0..1)),
            ("bytes=4-", Some(4..10)),
            ("bytes=-3", Some(7..10)),
            ("bytes=-30", Some(0..10)),
            ("bytes=5-18446744073709551615", Some(5..10)),
            ("bytes=10-", Some(10..10)),
            ("bytes=5-4", None),
            ("bytes=0-1,4-5", None),
            ("lines=0-1", None),
        ] {
            assert_eq!(parse_range(text, 10), expected, "{text}");
        }
    }

    #[test]
    fn a_name_cannot_leave_its_header() {
        assert_eq!(content_disposition("a \"é\"+;\r\n"), "attachment; filename*=UTF-8''a%20%22%C3%A9%22%2B%3B%0D%0A");
    }
}
