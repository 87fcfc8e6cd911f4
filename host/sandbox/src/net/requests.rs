//! The HTTP requests of one task: permission, rate limit and sending.

use std::sync::{Arc, OnceLock};

use http::uri::Scheme;
use http::{Request, Response};
use taskbag_protocol::{Failure, TaskRun};
use tokio::sync::Semaphore;
use wasmtime_wasi_http::{Error, RequestOptions, WasiBody};

use super::exchange;
use super::network::Network;
use super::proxy::ConnectError;
use super::rule::{Permission, Site, readable_rules};
use crate::runtime::console::Console;
use crate::runtime::time_limit::TimeLimit;

const MAX_OPEN_REQUESTS: usize = 100;

pub(crate) type Completion = Box<dyn Future<Output = Result<(), Error>> + Send>;
pub(crate) type Answer = Result<(Response<WasiBody>, Completion), Error>;

/// What the requests of one task share. They run concurrently with the guest.
#[derive(Clone)]
pub(crate) struct Requests {
    network: Network,
    console: Console,
    time_limit: Arc<TimeLimit>,
    permits: Arc<Semaphore>,
    host_failure: Arc<OnceLock<Failure>>,
}

impl Requests {
    pub fn new(network: Network, console: Console, time_limit: Arc<TimeLimit>) -> Self {
        let permits = Arc::new(Semaphore::new(MAX_OPEN_REQUESTS));
        Self { network, console, time_limit, permits, host_failure: Arc::default() }
    }

    /// A failure of the store or the proxy, which the guest saw as a failed request.
    ///
    /// The attempt must fail whatever the guest made of it, or a working page would be recorded as dead.
    pub fn host_failure(&self) -> Option<Failure> {
        self.host_failure.get().cloned()
    }

    /// Checks the name before it is looked up, since a look-up itself sends data to the outside.
    pub fn send(
        &self,
        run: &mut TaskRun,
        request: Request<WasiBody>,
        options: RequestOptions,
    ) -> Result<impl Future<Output = Answer> + Send + use<>, Error> {
        run.note_use_of_outside();
        let site = Site::of(request.uri()).ok_or(Error::HttpRequestUriInvalid)?;
        let permission = site.permission(&readable_rules(run.allowed_hosts()));
        if permission == Permission::Denied {
            self.log_denial(&site, "no rule names it");
            return Err(Error::HttpRequestDenied);
        }
        let permit = self.permits.clone().try_acquire_owned().map_err(|_| Error::ConnectionLimitReached)?;
        let (rate_limit, this) = (run.wait_turn(&site.rate_limit_key()), self.clone());
        Ok(async move {
            let route = this.network.route(&site, permission, options.connect_timeout).await;
            if matches!(route, Err(Error::DestinationIpProhibited)) {
                this.log_denial(&site, "it has no public address, and a wildcard covers only those");
            }
            let route = route?;

            let pause = this.time_limit.clone().pause();
            rate_limit.await.map_err(|failure| this.fail_attempt(failure))?;
            drop(pause);

            let use_tls = request.uri().scheme() == Some(&Scheme::HTTPS);
            let socket = this.network.connect(&site, route, use_tls, options.connect_timeout).await;
            let socket = socket.map_err(|error| this.error_for_guest(&site, error))?;
            let (response, driver) = exchange::send(request, socket, options).await?;
            let completion = async move {
                let _permit = permit;
                driver.await
            };
            Ok((response, Box::new(completion) as Completion))
        })
    }

    fn error_for_guest(&self, site: &Site, error: ConnectError) -> Error {
        match error {
            ConnectError::Site(error) => error,
            ConnectError::Declined(status) if status.is_server_error() => {
                self.console.add_host_line(format!("the worker's proxy could not reach {site} ({status})"));
                Error::DestinationUnavailable
            }
            ConnectError::Declined(status) => {
                Error::InternalError(Some(format!("the worker's proxy does not allow CONNECT to it ({status})")))
            }
            ConnectError::Proxy(why) => self.fail_attempt(Failure::Transient(why)),
        }
    }

    fn fail_attempt(&self, failure: Failure) -> Error {
        Error::InternalError(Some(self.host_failure.get_or_init(|| failure).to_string()))
    }

    /// The guest gets only an error code, which not every language's library explains.
    fn log_denial(&self, site: &Site, why: &str) {
        self.console.add_host_line(format!("the job may not reach {site} ({why}): allow it with --allow-net {site}"));
    }
}
