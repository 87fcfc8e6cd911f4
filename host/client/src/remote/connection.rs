//! Requests to a server, and the errors that they can end in.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use bytes::{Buf, Bytes, BytesMut};
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Certificate, Method, RequestBuilder, Response, StatusCode, Url, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};

use crate::error::{Context, Error, Result, fail};
use crate::usage_error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A response may rightly be silent for hours, so only the system can notice a dead connection.
const KEEPALIVE_INTERVAL: Duration = Duration::from_secs(15);
/// How long an upload or a download waits for the server to come back.
const MAX_OUTAGE: Duration = Duration::from_secs(60);
pub(super) const RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// Clones share their connections.
#[derive(Clone)]
pub(super) struct Connection {
    http: reqwest::Client,
    server: Url,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
    #[serde(default)]
    usage: bool,
}

impl Connection {
    /// `authorities` is a PEM file of certificate authorities to trust besides the public ones.
    pub fn new(server: &str, token: &str, authorities: Option<&Path>) -> Result<Self> {
        // The URL is not quoted, because it may hold a secret.
        let is_plain = |url: &Url| {
            matches!(url.scheme(), "http" | "https")
                && (url.username(), url.password(), url.query(), url.fragment()) == ("", None, None, None)
        };
        let Some(server) = Url::parse(server.trim()).ok().filter(is_plain) else {
            usage_error!("write the server as in https://pool.example.org, and put the token in TASKBAG_TOKEN");
        };
        let Ok(mut bearer) = HeaderValue::from_str(&format!("Bearer {}", token.trim())) else {
            usage_error!("TASKBAG_TOKEN has characters that no token has: copy it again");
        };
        bearer.set_sensitive(true);
        // The token must reach this server and nothing else.
        let mut http = reqwest::Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, bearer)]))
            .connect_timeout(CONNECT_TIMEOUT)
            .tcp_keepalive(KEEPALIVE_INTERVAL);
        if let Some(path) = authorities {
            let unusable = || format!("cannot use {} as TASKBAG_CA_FILE", path.display());
            let pem = std::fs::read(path).with_context(unusable)?;
            for certificate in Certificate::from_pem_bundle(&pem).with_context(unusable)? {
                http = http.add_root_certificate(certificate);
            }
        }
        Ok(Self { http: http.build()?, server })
    }

    pub fn is_insecure(&self) -> bool {
        let host = self.server.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        self.server.scheme() == "http" && !is_loopback
    }

    /// `path` is the segments after `/api/v1`, which may hold any text.
    pub fn request(&self, method: Method, path: &[&str]) -> RequestBuilder {
        let mut url = self.server.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["api", "v1"]).extend(path);
        }
        self.http.request(method, url)
    }

    pub fn get(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    pub fn post(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::POST, path)
    }

    pub fn put(&self, path: &[&str]) -> RequestBuilder {
        self.request(Method::PUT, path)
    }

    pub async fn delete(&self, path: &[&str]) -> Result<()> {
        send(self.request(Method::DELETE, path)).await.map(drop)
    }
}

/// Returns the response if it is a success.
pub(super) async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await?;
    let (status, origin) = (response.status(), response.url().origin().ascii_serialization());
    if status.is_success() {
        return Ok(response);
    }
    let Ok(Refusal { error, usage }) = serde_json::from_slice(&response.bytes().await?) else {
        // A proxy in front of the server has answered.
        return Err(match status {
            StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE | StatusCode::GATEWAY_TIMEOUT => {
                Error::Unavailable(format!("the server behind {origin} does not answer ({status})"))
            }
            _ => Error::Failed(format!("{origin} answered {status}: check that it is the URL of `taskbag serve`")),
        });
    };
    Err(match status {
        _ if usage => Error::Usage(error),
        StatusCode::BAD_REQUEST | StatusCode::PAYLOAD_TOO_LARGE => Error::InvalidInput(error),
        StatusCode::UNAUTHORIZED => {
            Error::Forbidden(format!("{origin} does not accept the token in TASKBAG_TOKEN: ask an admin for a new one"))
        }
        StatusCode::FORBIDDEN => Error::Forbidden(error),
        StatusCode::NOT_FOUND => Error::NotFound(error),
        StatusCode::CONFLICT => Error::Conflict(error),
        StatusCode::REQUEST_TIMEOUT | StatusCode::SERVICE_UNAVAILABLE => Error::Unavailable(error),
        _ => Error::Failed(error),
    })
}

pub(super) async fn json<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    parse(&send(request).await?.bytes().await?)
}

/// The value on each line of the response. The server breaks the connection if it cannot finish.
pub(super) fn json_lines<T: DeserializeOwned + Send + 'static>(
    request: RequestBuilder,
) -> BoxStream<'static, Result<T>> {
    let lines = stream::once(send(request)).map_ok(|response| stream::try_unfold(Lines::new(response), Lines::next));
    lines.try_flatten().map(|line| parse(&line?)).boxed()
}

/// Repeats a request that is safe to repeat, for as long as an outage may last.
pub(super) async fn retrying<T, F: Future<Output = Result<T>>>(mut attempt: impl FnMut() -> F) -> Result<T> {
    let mut first_failure = None;
    loop {
        match attempt().await {
            Err(Error::Unavailable(_)) if first_failure.get_or_insert_with(Instant::now).elapsed() < MAX_OUTAGE => {
                sleep(RETRY_INTERVAL).await;
            }
            outcome => return outcome,
        }
    }
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    match serde_json::from_slice(bytes) {
        Ok(value) => Ok(value),
        Err(why) => fail!("the server's answer cannot be read ({why}): use the version of taskbag that it runs"),
    }
}

struct Lines {
    response: Response,
    /// What has arrived and has not been searched for a line break.
    unread: Bytes,
}

impl Lines {
    fn new(response: Response) -> Self {
        Self { response, unread: Bytes::new() }
    }

    async fn next(mut self) -> Result<Option<(BytesMut, Self)>> {
        let mut line = BytesMut::new();
        loop {
            if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                line.extend_from_slice(&self.unread[..end]);
                self.unread.advance(end + 1);
                return Ok(Some((line, self)));
            }
            line.extend_from_slice(&self.unread);
            self.unread = match self.response.chunk().await? {
                Some(chunk) => chunk,
                None if line.is_empty() => return Ok(None),
                None => return Err(Error::Unavailable("the server's answer ends in the middle of a line".into())),
            };
        }
    }
}

impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let server = error.url().map_or("the server".into(), |url| url.origin().ascii_serialization());
        if error.is_builder() {
            Self::Failed(cause)
        } else if error.is_connect() {
            Self::Unavailable(format!("cannot connect to {server}: {cause}"))
        } else {
            Self::Unavailable(format!("the connection to {server} broke: {cause}"))
        }
    }
}
