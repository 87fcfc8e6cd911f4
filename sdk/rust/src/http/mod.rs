//! HTTP requests, to the hosts that the job was granted with `--allow-net`. It needs the `http` feature.
//!
//! A call blocks, and the worker runs other tasks meanwhile. A redirect is a response like any other, and a body
//! arrives as the server encoded it. The types are those of the `http` crate.
//!
//! ```
//! use std::io::read_to_string;
//! use taskbag_sdk::{http, prelude::*, testing::Job};
//!
//! #[derive(Options)]
//! struct Weather {}
//!
//! impl Plugin for Weather {
//!     type Step = ();
//!     const CAPABILITIES: &[&str] = &["net"];
//!
//!     fn start(&self, task: &Task<()>) -> Result<()> {
//!         let response = http::get("https://weather.example/today")?;
//!         ensure!(response.status().is_success(), "the service answered {}", response.status());
//!         task.emit(read_to_string(response.into_body())?)
//!     }
//! }
//!
//! let job = Job::<Weather>::new().http(|_request| Ok(http::Response::new("rain".into())));
//! assert_eq!(job.run()?.result, "rain");
//!
//! let refusal = Job::<Weather>::new().run().unwrap_err();
//! assert!(refusal.to_string().contains("--allow-net weather.example"));
//! # anyhow::Ok(())
//! ```

#[cfg(target_family = "wasm")]
mod wasi;

use std::fmt::{self, Display};
use std::io::{self, Read};
use std::time::Duration;

pub use ::http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Uri, header};

#[cfg(target_family = "wasm")]
use self::wasi as transport;
#[cfg(not(target_family = "wasm"))]
use crate::testing::host::http as transport;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// Sends a GET request, with a time-out of 60 seconds.
pub fn get(url: &str) -> Result<Response<Body>, Error> {
    send(Request::get(url).body([]).map_err(|error| Error::Invalid(error.to_string()))?, DEFAULT_TIMEOUT)
}

/// Sends a request, and returns once the response's headers have come.
///
/// Connecting, waiting for the headers and reading the whole body may each take `timeout`. Time spent waiting for the
/// pool's rate limit does not count.
pub fn send(request: Request<impl AsRef<[u8]>>, timeout: Duration) -> Result<Response<Body>, Error> {
    let (head, body) = request.into_parts();
    if !matches!(head.uri.scheme_str(), Some("http" | "https")) {
        return Err(Error::Invalid("its URL must start with http:// or https://".into()));
    }
    Ok(transport::send(Request::from_parts(head, body.as_ref()), timeout)?.map(Body))
}

/// A response's body, which arrives as it is read.
pub struct Body(transport::Body);

impl Read for Body {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into)
    }
}

/// Why there is no response. Like any error, it is permanent unless passed to [`retryable`](crate::retryable).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No `--allow-net` of the job covers this `HOST[:PORT]`.
    Denied(String),
    /// Only a wildcard covers this `HOST[:PORT]`, and its address is not public.
    NotPublic(String),
    /// The request cannot be sent as it is.
    Invalid(String),
    /// The server took longer than the time-out.
    TimedOut,
    /// The name, the connection or the server's answer was at fault.
    Failed(String),
}

impl Error {
    /// Whether the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::TimedOut | Self::Failed(_))
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Denied(site) => write!(formatter, "this job may not reach {site}: run it with `--allow-net {site}`"),
            Self::NotPublic(site) => write!(
                formatter,
                "{site} has a loopback or private address, which no wildcard covers: name it with `--allow-net {site}`"
            ),
            Self::Invalid(why) => write!(formatter, "the request is invalid: {why}"),
            Self::TimedOut => formatter.write_str("the request timed out"),
            Self::Failed(why) => formatter.write_str(why),
        }
    }
}

impl std::error::Error for Error {}

/// `HOST[:PORT]`, as `--allow-net` takes it. It leaves out any password in the URL.
pub(crate) fn site(uri: &Uri) -> String {
    let host = uri.host().unwrap_or_default();
    uri.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
}
