//! `wasi:http`, to the hosts that the job allows. The host follows no redirect, so every hop is checked as a request.

mod exchange;
mod rule;

use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};

use http::uri::Scheme;
use http::{Request, Response, Uri};
use taskbag_bag::Failure;
use tokio::sync::Semaphore;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody, WasiHttpCtxView, WasiHttpHooks, WasiHttpView};

pub use rule::{InvalidNetRule, NetRule};
use rule::{Reach, Site};

use super::Console;
use crate::guest::{Assignment, Guest};

const MOST_OPEN_REQUESTS: usize = 100;
const HTTP_PORT: u16 = 80;
const HTTPS_PORT: u16 = 443;

type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;
type Answer = Result<(Response<WasiBody>, Completion), Error>;

/// What the requests of one task share. They run beside the guest.
#[derive(Clone)]
pub(crate) struct Requests(Arc<Shared>);

struct Shared {
    room: Arc<Semaphore>,
    host_failure: OnceLock<Failure>,
}

impl Default for Requests {
    fn default() -> Self {
        Self(Arc::new(Shared { room: Arc::new(Semaphore::new(MOST_OPEN_REQUESTS)), host_failure: OnceLock::new() }))
    }
}

impl Requests {
    /// A failure of the store that the guest saw as a failed request. The run must not count, or a page that is well
    /// would be recorded as dead.
    pub fn host_failure(&self) -> Option<Failure> {
        self.0.host_failure.get().cloned()
    }

    fn spoil(&self, failure: Failure) -> Error {
        Error::InternalError(Some(self.0.host_failure.get_or_init(|| failure).to_string()))
    }
}

impl WasiHttpView for Guest {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { hooks: &mut self.assignment, table: &mut self.wasi_handles, ctx: &mut self.http }
    }
}

impl WasiHttpHooks for Assignment {
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _completion: Completion,
    ) -> Box<dyn Future<Output = Answer> + Send> {
        let sending = self.admit(request, options.unwrap_or_default());
        Box::new(async { sending?.await })
    }
}

impl Assignment {
    /// Checks the name before it is looked up, since a look-up is itself a message to the outside.
    fn admit(
        &mut self,
        request: Request<WasiBody>,
        options: RequestOptions,
    ) -> Result<impl Future<Output = Answer> + Send + use<>, Error> {
        let site = site_of(request.uri()).ok_or(Error::HttpRequestUriInvalid)?;
        let run = self.run.as_ref().ok_or(Error::HttpRequestDenied)?;
        // A rule that this release cannot read allows nothing.
        let rules: Vec<_> = run.allowed_hosts().iter().filter_map(|rule| rule.parse().ok()).collect();
        let reach = site.reach(&rules);
        if reach == Reach::Nowhere {
            note_refusal(&self.console, &site, "no rule names it");
            return Err(Error::HttpRequestDenied);
        }
        let place = self.requests.0.room.clone().try_acquire_owned().map_err(|_| Error::ConnectionLimitReached)?;
        let (turn, requests, console) = (run.wait_turn(&rate_key(&site)), self.requests.clone(), self.console.clone());
        let time_limit = self.time_limit.clone();
        Ok(async move {
            let addresses = allowed_addresses(&site, reach, options, &console).await?;
            let pause = time_limit.pause();
            turn.await.map_err(|failure| requests.spoil(failure))?;
            drop(pause);
            let (response, driver) = exchange::send(request, &site, &addresses, options).await?;
            let completion = async move {
                let _place = place;
                driver.await
            };
            Ok((response, Box::new(completion) as Completion))
        })
    }
}

/// The connection goes to these very addresses, so a name cannot change its meaning after the check.
async fn allowed_addresses(
    site: &Site,
    reach: Reach,
    options: RequestOptions,
    console: &Console,
) -> Result<Vec<SocketAddr>, Error> {
    let mut addresses = exchange::resolve(site, options).await?;
    addresses.retain(|address| reach.covers(address.ip()));
    if addresses.is_empty() {
        note_refusal(console, site, "it has no public address, and a wildcard covers only those");
        return Err(Error::DestinationIpProhibited);
    }
    Ok(addresses)
}

/// The guest gets only a code, which not every language's library explains.
fn note_refusal(console: &Console, site: &Site, why: &str) {
    console.note(format!("the job may not reach {site} ({why}): allow it with --allow-net {site}"));
}

fn site_of(uri: &Uri) -> Option<Site> {
    let usual_port = if uri.scheme() == Some(&Scheme::HTTPS) { HTTPS_PORT } else { HTTP_PORT };
    Site::new(uri.host()?, uri.port_u16().unwrap_or(usual_port))
}

/// A host's HTTP and HTTPS are one site, and share one rate.
fn rate_key(site: &Site) -> String {
    if matches!(site.port, HTTP_PORT | HTTPS_PORT) { site.host.to_string() } else { site.to_string() }
}
