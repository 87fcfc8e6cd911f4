//! Outputs and attachments. A plugin wrote them, so they go out as plain bytes that no browser will run.

use std::ops::Range;
use std::time::SystemTime;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use taskbag_bag::Bag;
use taskbag_client::FileStatus;

use super::InPath;
use crate::Shared;
use crate::error::{Error, Result};

type JobAndName = Path<(String, String)>;

pub async fn ticket(State(server): Shared, InPath(bag): InPath) -> Result<Json<Value>> {
    let job = bag.job().await?.id.to_string();
    Ok(Json(json!({ "ticket": server.config.access.ticket(&job, SystemTime::now()) })))
}

pub async fn output(InPath(bag): InPath, Path((_, name)): JobAndName, headers: HeaderMap) -> Result<Response> {
    send(&bag, &name, |file| file.media_type.is_none(), &headers).await
}

pub async fn attachment(InPath(bag): InPath, Path((_, name)): JobAndName, headers: HeaderMap) -> Result<Response> {
    send(&bag, &name, |file| file.media_type.is_some(), &headers).await
}

async fn send(bag: &Bag, name: &str, is_of_kind: fn(&FileStatus) -> bool, headers: &HeaderMap) -> Result<Response> {
    let job = bag.job().await?;
    let mut files = job.outputs.iter().map(|output| (FileStatus::of(&job, output), &output.content));
    let Some((file, content)) = files.find(|(file, _)| file.name == name && is_of_kind(file)) else {
        return Err(Error::not_found(format!("job {} is {} and has no {name:?}", job.id, job.state)));
    };
    let (size, etag) = (file.bytes, format!("\"{}-{}\"", job.id, file.bytes));
    let is_current = headers.get(header::IF_RANGE).is_none_or(|known| *known == etag);
    let asked = headers.get(header::RANGE).filter(|_| is_current).and_then(|text| range(text.to_str().ok()?, size));
    let mut response = Response::builder().header(header::ACCEPT_RANGES, "bytes").header(header::ETAG, etag);
    if let Some(Range { start, end }) = asked {
        if start >= end {
            let error = Error::new(StatusCode::RANGE_NOT_SATISFIABLE, format!("{name:?} has only {size} bytes"));
            return Ok(([(header::CONTENT_RANGE, format!("bytes */{size}"))], error).into_response());
        }
        let place = format!("bytes {start}-{}/{size}", end - 1);
        response = response.status(StatusCode::PARTIAL_CONTENT).header(header::CONTENT_RANGE, place);
    }
    let range = asked.unwrap_or(0..size);
    Ok(response
        .header(header::CONTENT_TYPE, "application/octet-stream")
        .header(header::CONTENT_LENGTH, range.end - range.start)
        .header(header::CONTENT_DISPOSITION, disposition(name))
        .header(header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox")
        .body(Body::from_stream(bag.folder().reader(content.clone()).stream(range)))?)
}

/// Tells a browser to save the response under `name`.
pub fn disposition(name: &str) -> String {
    let encoded: String = url::form_urlencoded::byte_serialize(name.as_bytes()).collect();
    format!("attachment; filename*=UTF-8''{}", encoded.replace('+', "%20").replace('*', "%2A"))
}

/// Reads a single range of bytes. HTTP lets a server answer any other with the whole file.
fn range(text: &str, size: u64) -> Option<Range<u64>> {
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
            assert_eq!(range(text, 10), expected, "{text}");
        }
    }

    #[test]
    fn a_name_cannot_leave_its_header() {
        assert_eq!(disposition("a \"é\"+;\r\n"), "attachment; filename*=UTF-8''a%20%22%C3%A9%22%2B%3B%0D%0A");
    }
}
