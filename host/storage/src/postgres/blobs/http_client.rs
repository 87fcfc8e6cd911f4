//! Sends the S3 library's requests with the HTTP client that the rest of the host uses.

use std::time::Duration;

use async_trait::async_trait;
use http_body_util::BodyExt;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpResponseBody, HttpService,
};
use object_store::{ClientConfigKey, ClientOptions};
use reqwest::redirect::Policy;
use reqwest::{Body, Certificate, Client};

use crate::Settings;

const CONNECT_TIME_LIMIT: Duration = Duration::from_secs(5);
/// How long sent bytes may go unacknowledged, which shows a broken link.
#[cfg(target_os = "linux")]
const LINK_TIME_LIMIT: Duration = Duration::from_secs(15);
/// This only catches a server that hangs. It is long, because it includes the time of an upload.
const READ_TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub(super) struct Connector {
    /// Trusted as well as the public authorities.
    authorities: Vec<Certificate>,
}

impl Connector {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let Some(file) = settings.variables.get("AWS_CA_BUNDLE") else { return Ok(Self { authorities: Vec::new() }) };
        let unreadable = |why: &dyn std::fmt::Display| format!("cannot read AWS_CA_BUNDLE, {file}: {why}");
        let pem = std::fs::read(file).map_err(|error| unreadable(&error))?;
        Ok(Self { authorities: Certificate::from_pem_bundle(&pem).map_err(|error| unreadable(&error))? })
    }
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let allows_http = options.get_config_value(&ClientConfigKey::AllowHttp).is_some_and(|value| value == "true");
        let builder = Client::builder()
            .https_only(!allows_http)
            .http1_only()
            .redirect(Policy::none())
            .connect_timeout(CONNECT_TIME_LIMIT)
            .read_timeout(READ_TIME_LIMIT);
        #[cfg(target_os = "linux")]
        let builder = builder.tcp_user_timeout(LINK_TIME_LIMIT);
        let client =
            self.authorities.iter().cloned().fold(builder, |builder, root| builder.add_root_certificate(root)).build();
        let client = client.map_err(|error| object_store::Error::Generic { store: "S3", source: error.into() })?;
        Ok(HttpClient::new(Service(client)))
    }
}

#[derive(Debug)]
struct Service(Client);

#[async_trait]
impl HttpService for Service {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let request = request.map(Body::wrap).try_into().map_err(to_http_error)?;
        let response = http::Response::from(self.0.execute(request).await.map_err(to_http_error)?);
        Ok(response.map(|body| HttpResponseBody::new(body.map_err(to_http_error))))
    }
}

/// The kind only steers the library's own retries, which are off. The address may hold a token.
fn to_http_error(error: reqwest::Error) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, error.without_url())
}
