//! Sends signed requests. It stands in for the crates' transport, which logs keys, pools nothing and never times out.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use azure_core::headers::{ERROR_CODE, HeaderName, Headers};
use azure_core::{Body, ClientOptions, Context, Policy, PolicyResult, Request, Response, RetryOptions};
use azure_core::{StatusCode, TransportOptions};
use bytes::Bytes;
use tokio::time::timeout;
use url::Url;

use super::account::is_loopback;
use super::failure::{Cause, Failure, root_cause};
use super::retry::Retry;
use crate::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
/// The longest that the service may say nothing.
const SILENCE: Duration = Duration::from_secs(30);
/// An upload gets as long as it needs at this many bytes a second.
const SLOWEST_UPLOAD: u64 = 32 << 10;
const KEEP_IDLE: Duration = Duration::from_secs(60);
/// Azurite closes a connection that has been idle for five seconds.
const KEEP_IDLE_ON_LOOPBACK: Duration = Duration::from_secs(4);

/// The options for a client of the `kind` service at `endpoint`.
pub(super) fn options(kind: &str, endpoint: &Url) -> Result<ClientOptions> {
    let service = format!("the Azure {kind} service at {}", endpoint.authority());
    let builder =
        reqwest::Client::builder().connect_timeout(CONNECT_TIMEOUT).redirect(reqwest::redirect::Policy::none());
    let builder = match is_loopback(endpoint) {
        true => builder.pool_idle_timeout(KEEP_IDLE_ON_LOOPBACK).no_proxy(),
        false => builder.pool_idle_timeout(KEEP_IDLE),
    };
    let client = builder.build().map_err(|error| Error::Refused(format!("cannot call {service}: {error}")))?;
    let transport: Arc<dyn Policy> = Arc::new(Transport { service: service.clone(), client });
    // As the last policy it comes after signing, and before the step that would log the signed request.
    Ok(ClientOptions::new(TransportOptions::new_custom_policy(transport.clone()))
        .retry(RetryOptions::none())
        .per_call_policies(vec![Arc::new(Retry::new(service)) as Arc<dyn Policy>])
        .per_retry_policies(vec![transport]))
}

#[derive(Debug)]
struct Transport {
    service: String,
    client: reqwest::Client,
}

#[async_trait]
impl Policy for Transport {
    async fn send(&self, _: &Context, request: &mut Request, _: &[Arc<dyn Policy>]) -> PolicyResult {
        Ok(self.exchange(request).await.map_err(|cause| Failure::new(&self.service, cause))?)
    }
}

impl Transport {
    /// Reads the whole answer, so that one which breaks off is retried like any other.
    async fn exchange(&self, request: &Request) -> Result<Response, Cause> {
        let upload = Duration::from_secs(request.body().len() as u64 / SLOWEST_UPLOAD);
        let mut response = within(SILENCE + upload, self.prepare(request).send()).await?;
        let mut body = Vec::new();
        while let Some(chunk) = within(SILENCE, response.chunk()).await? {
            body.extend_from_slice(&chunk);
        }
        let mut headers = Headers::new();
        for (name, value) in response.headers() {
            let value = String::from_utf8_lossy(value.as_bytes()).into_owned();
            headers.insert(HeaderName::from(name.as_str().to_owned()), value);
        }
        let status = response.status();
        match StatusCode::try_from(status.as_u16()) {
            Ok(known) if status.is_success() => {
                Ok(Response::new(known, headers, Box::pin(futures::stream::iter([Ok(Bytes::from(body))]))))
            }
            _ => {
                let code = headers.get_optional_string(&ERROR_CODE).or_else(|| table_error_code(&body));
                let code = code.unwrap_or_else(|| status.canonical_reason().unwrap_or("no reason given").to_owned());
                Err(Cause::Status(status.as_u16(), code))
            }
        }
    }

    fn prepare(&self, request: &Request) -> reqwest::RequestBuilder {
        let method = request.method().as_ref().parse().expect("the crates use only valid methods");
        let mut prepared = self.client.request(method, request.url().clone());
        for (name, value) in request.headers().iter() {
            prepared = prepared.header(name.as_str(), value.as_str());
        }
        match request.body().clone() {
            Body::Bytes(bytes) => prepared.body(bytes),
            Body::SeekableStream(stream) => prepared.body(reqwest::Body::wrap_stream(stream)),
        }
    }
}

async fn within<T>(limit: Duration, step: impl Future<Output = reqwest::Result<T>>) -> Result<T, Cause> {
    let done = timeout(limit, step).await.map_err(|_| Cause::Network(format!("no answer in {limit:?}")))?;
    done.map_err(|error| Cause::Network(root_cause(&error.without_url())))
}

fn table_error_code(body: &[u8]) -> Option<String> {
    let body: serde_json::Value = serde_json::from_slice(body).ok()?;
    Some(body["odata.error"]["code"].as_str()?.to_owned())
}
