//! One HTTP request and its response, over a connection to addresses that were checked already.

use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures::future::{self, Either};
use http::uri::Scheme;
use http::{Request, Response, Uri};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{self, ClientConfig, RootCertStore};
use url::Host;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use super::rule::Site;

/// For each time-out that the guest leaves open.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// Moves the connection's bytes until the response has ended.
pub(super) type Driver = Pin<Box<dyn Future<Output = Result<(), Error>> + Send>>;

trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

#[expect(deprecated, reason = "the provider with post-quantum key exchange needs a second cryptography library")]
static TLS: LazyLock<Result<TlsConnector, rustls::Error>> = LazyLock::new(|| {
    let config = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_root_certificates(RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() })
        .with_no_client_auth();
    Ok(Arc::new(config).into())
});

pub(super) async fn resolve(site: &Site, options: RequestOptions) -> Result<Vec<SocketAddr>, Error> {
    match &site.host {
        Host::Ipv4(address) => Ok(vec![(*address, site.port).into()]),
        Host::Ipv6(address) => Ok(vec![(*address, site.port).into()]),
        Host::Domain(name) => {
            let lookup = tokio::net::lookup_host((name.as_str(), site.port));
            let found = within(options.connect_timeout, lookup).await.ok_or(Error::DnsTimeout)?;
            Ok(found.map_err(|error| Error::DnsError { rcode: Some(error.to_string()), info_code: None })?.collect())
        }
    }
}

/// Sends `request` to the first of `addresses` that answers. A redirect is a response like any other.
pub(super) async fn send(
    mut request: Request<WasiBody>,
    site: &Site,
    addresses: &[SocketAddr],
    options: RequestOptions,
) -> Result<(Response<WasiBody>, Driver), Error> {
    let connecting = connect(site, addresses, request.uri().scheme() == Some(&Scheme::HTTPS));
    let transport = within(options.connect_timeout, connecting).await.ok_or(Error::ConnectionTimeout)??;
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(transport)).await?;
    let driver: Driver = Box::pin(async { Ok(connection.await?) });

    // Only proxies are sent the scheme and the host in the request line.
    *request.uri_mut() = request.uri().path_and_query().cloned().map(Uri::from).unwrap_or_default();
    let answer = Box::pin(within(options.first_byte_timeout, sender.send_request(request)));
    let (response, driver) = match future::select(answer, driver).await {
        Either::Left(answered) => answered,
        // The server may have answered in full before it hung up.
        Either::Right((ended, answer)) => (answer.await, Box::pin(future::ready(ended)) as Driver),
    };
    let response = response.ok_or(Error::ConnectionReadTimeout)??;
    Ok((response.map(|body| with_read_timeout(body, options.between_bytes_timeout)), driver))
}

async fn connect(site: &Site, addresses: &[SocketAddr], use_tls: bool) -> Result<Box<dyn Transport>, Error> {
    let stream = TcpStream::connect(addresses).await.map_err(Error::Connect)?;
    stream.set_nodelay(true).map_err(Error::Connect)?;
    if !use_tls {
        return Ok(Box::new(stream));
    }
    let name = match &site.host {
        Host::Ipv4(address) => ServerName::from(*address),
        Host::Ipv6(address) => ServerName::from(*address),
        Host::Domain(name) => name.clone().try_into().map_err(|_| Error::HttpRequestUriInvalid)?,
    };
    let connector = TLS.as_ref().map_err(|error| Error::InternalError(Some(error.to_string())))?;
    match connector.connect(name, stream).await {
        Ok(stream) => Ok(Box::new(stream)),
        Err(error) => Err(match error.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(_)) => Error::TlsCertificateError,
            _ => Error::TlsProtocolError,
        }),
    }
}

fn with_read_timeout(body: Incoming, limit: Option<Duration>) -> WasiBody {
    let frames = futures::stream::try_unfold(body, move |mut body| async move {
        let frame = within(limit, body.frame()).await.ok_or(Error::ConnectionReadTimeout)?;
        Ok::<_, Error>(frame.transpose()?.map(|frame| (frame, body)))
    });
    StreamBody::new(frames).boxed_unsync()
}

async fn within<T>(limit: Option<Duration>, work: impl Future<Output = T>) -> Option<T> {
    timeout(limit.unwrap_or(DEFAULT_TIMEOUT), work).await.ok()
}
