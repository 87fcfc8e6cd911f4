//! A request that the host itself makes for a job, under the same rules as a plugin's.

use std::net::IpAddr;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, HOST, USER_AGENT};
use http::{Request, Uri};
use http_body_util::{BodyExt, Full};
use url::{Host, Position, Url};
use wasmtime_wasi_http::{Error, RequestOptions};

use super::exchange;
use super::network::Network;
use super::proxy::ConnectError;
use super::rule::{Permission, Site, readable_rules};

const MAX_URL_BYTES: usize = 2048;
const TIMEOUT: Duration = Duration::from_secs(15);

/// A URL, and the addresses at which a job may reach it.
pub struct PostTarget {
    url: Url,
    site: Site,
    permission: Permission,
}

/// Why nothing was posted. No message quotes more of the URL than its host, because the rest may hold a token.
#[derive(Debug, thiserror::Error)]
pub enum PostError {
    /// The URL is invalid, or the job may not reach it.
    #[error("{0}")]
    Refused(String),
    /// Another attempt may succeed.
    #[error("{0}")]
    Failed(String),
}

impl PostTarget {
    /// Any public address is allowed, and any other only if one of the job's `rules` names the host.
    pub fn new(url: &str, rules: &[String]) -> Result<Self, PostError> {
        let invalid = || {
            PostError::Refused(format!(
                "it must be an http:// or https:// URL of up to {MAX_URL_BYTES} bytes, with no user or password"
            ))
        };
        let is_plain = |url: &Url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@');
        let url = Url::parse(url).ok().filter(|url| is_plain(url) && url.as_str().len() <= MAX_URL_BYTES);
        let url = url.ok_or_else(invalid)?;
        let site = url.as_str().parse::<Uri>().ok().as_ref().and_then(Site::of).ok_or_else(invalid)?;
        let permission = site.permission(&readable_rules(rules)).max(Permission::PublicAddresses);
        let address = match site.host {
            Host::Ipv4(address) => Some(IpAddr::from(address)),
            Host::Ipv6(address) => Some(address.into()),
            Host::Domain(_) => None,
        };
        if address.is_some_and(|address| !permission.covers(address)) {
            return Err(not_public(&site));
        }
        Ok(Self { url, site, permission })
    }
}

impl Network {
    /// Posts a JSON document, and returns the status of the response. A redirect is returned like any other.
    pub async fn post(&self, target: &PostTarget, headers: &[(&str, String)], json: Bytes) -> Result<u16, PostError> {
        let site = &target.site;
        let why = match tokio::time::timeout(TIMEOUT, self.exchange(target, headers, json)).await {
            Ok(Ok(status)) => return Ok(status),
            Ok(Err(ConnectError::Site(Error::DestinationIpProhibited))) => return Err(not_public(site)),
            Ok(Err(ConnectError::Site(error))) => error.to_string(),
            Ok(Err(ConnectError::Declined(status))) => format!("the proxy answered {status}"),
            Ok(Err(ConnectError::Proxy(why))) => why,
            Err(_) => format!("no answer in {} s", TIMEOUT.as_secs()),
        };
        Err(PostError::Failed(format!("cannot reach {site}: {why}")))
    }

    async fn exchange(
        &self,
        target: &PostTarget,
        headers: &[(&str, String)],
        json: Bytes,
    ) -> Result<u16, ConnectError> {
        let PostTarget { url, site, permission } = target;
        let request = Request::post(&url[..Position::AfterQuery])
            .header(HOST, url.authority())
            .header(USER_AGENT, concat!("taskbag/", env!("CARGO_PKG_VERSION")))
            .header(CONTENT_TYPE, "application/json");
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let body = Full::new(json).map_err(|never| match never {}).boxed_unsync();
        let request = request.body(body).map_err(|_| Error::HttpRequestUriInvalid)?;

        let route = self.route(site, *permission, None).await?;
        let socket = self.connect(site, route, url.scheme() == "https", None).await?;
        let (response, _) = exchange::send(request, socket, RequestOptions::default()).await?;
        Ok(response.status().as_u16())
    }
}

fn not_public(site: &Site) -> PostError {
    PostError::Refused(format!("{site} has no public address: allow it with --allow-net {site}"))
}
