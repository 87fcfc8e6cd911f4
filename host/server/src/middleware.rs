//! The check of every request's host and origin, and the headers and logging of every response.

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

use crate::error::{Error, Result};
use crate::state::Server;

const DEFAULT_HEADERS: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("content-security-policy", "default-src 'none'; frame-ancestors 'none'"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];
const MAX_REJECTION_BYTES: usize = 1 << 16;

pub async fn require_own_site(State(server): State<Arc<Server>>, request: Request, next: Next) -> Result<Response> {
    let host = header_text(&request, header::HOST).and_then(|host| host.parse::<Authority>().ok());
    let Some(host) = host.filter(|host| server.config.hosts.includes(host)) else {
        return Err(Error::forbidden("the server does not answer to this host name: start it with --allow-host NAME"));
    };
    if request.headers().contains_key(header::ORIGIN) {
        let origin = header_text(&request, header::ORIGIN).unwrap_or_default();
        let site = origin.strip_prefix("http://").or_else(|| origin.strip_prefix("https://"));
        if !site.is_some_and(|site| site.eq_ignore_ascii_case(host.as_str())) {
            return Err(Error::forbidden("pages of other origins may not use this server"));
        }
    }
    Ok(next.run(request).await)
}

/// Adds the security headers, and logs and counts the response.
pub async fn finish_response(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    // The query is left out of the log, as it may hold a ticket.
    let (method, path, started) = (request.method().clone(), request.uri().path().to_owned(), Instant::now());
    let mut response = with_json_error(next.run(request).await).await;
    for (name, value) in DEFAULT_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    server.responses.count(response.status());
    let (status, ms) = (response.status().as_u16(), started.elapsed().as_millis() as u64);
    let job = job_in(&path);
    if method.is_safe() && response.status().is_success() {
        tracing::debug!(%method, path, job, status, ms, "answered");
    } else {
        tracing::info!(%method, path, job, status, ms, "answered");
    }
    response
}

/// The router and its extractors reject requests with plain text or an empty body. This turns those into JSON.
async fn with_json_error(response: Response) -> Response {
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if is_json || !response.status().is_client_error() {
        return response;
    }
    let (parts, body) = response.into_parts();
    let body = axum::body::to_bytes(body, MAX_REJECTION_BYTES).await.unwrap_or_default();
    let message = if body.is_empty() { parts.status.to_string() } else { String::from_utf8_lossy(&body).into() };
    let status = if parts.status == StatusCode::UNPROCESSABLE_ENTITY { StatusCode::BAD_REQUEST } else { parts.status };
    Error::new(status, message).into_response()
}

fn header_text(request: &Request, name: HeaderName) -> Option<&str> {
    request.headers().get(name)?.to_str().ok()
}

/// The job that a path is about.
fn job_in(path: &str) -> Option<&str> {
    path.strip_prefix("/api/v1/jobs/")?.split('/').next()
}
