//! Repeats a call through a short outage, such as a restart or a failover, and words the error if it lasts.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::failure::{Cause, Failure};
use crate::{Error, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const MAX_PAUSE: Duration = Duration::from_secs(2);
const WARN_AFTER: Duration = Duration::from_secs(5);
/// How long to retry a service that has never worked. The address is probably wrong.
const RETRY_UNKNOWN_SERVICE: Duration = Duration::from_secs(3);
const RETRY_OUTAGE: Duration = Duration::from_secs(30);

/// The retries of all calls to one service.
pub(super) struct Retry {
    /// What messages call the service.
    service: String,
    has_worked: AtomicBool,
    /// Limits the warnings to one for each outage, however many calls are waiting.
    has_warned: AtomicBool,
}

impl Retry {
    pub fn new(service: String) -> Self {
        Self { service, has_worked: AtomicBool::new(false), has_warned: AtomicBool::new(false) }
    }

    /// `call` must be safe to repeat, since a try that failed may have taken effect.
    pub async fn run<T, F: Future<Output = Result<T, Failure>>>(&self, call: impl Fn() -> F) -> Result<T> {
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            let failure = match call().await {
                Ok(answer) => {
                    self.has_worked.store(true, Relaxed);
                    self.has_warned.store(false, Relaxed);
                    return Ok(answer);
                }
                Err(failure) => failure,
            };
            let error = self.to_error(&failure);
            let time_left = self.time_limit(failure.cause).saturating_sub(started.elapsed());
            if time_left.is_zero() {
                return Err(error);
            }
            if started.elapsed() >= WARN_AFTER && !self.has_warned.swap(true, Relaxed) {
                tracing::warn!("{error}; retrying for up to {} s more", time_left.as_secs());
            }
            tracing::debug!(%error, "retrying");
            sleep(pause.mul_f64(rand::random_range(0.5..1.0)).min(time_left)).await;
            pause = (pause * 2).min(MAX_PAUSE);
        }
    }

    fn time_limit(&self, cause: Cause) -> Duration {
        match cause {
            Cause::Unreachable if !self.has_worked.load(Relaxed) => RETRY_UNKNOWN_SERVICE,
            Cause::Unreachable | Cause::Busy => RETRY_OUTAGE,
            Cause::NeedsOperator | Cause::Rejected => Duration::ZERO,
        }
    }

    /// A credential that stops working while a pool runs makes the pool wait. A refusal would fail its jobs.
    fn to_error(&self, Failure { cause, text }: &Failure) -> Error {
        let service = &self.service;
        if *cause == Cause::Rejected || *cause == Cause::NeedsOperator && !self.has_worked.load(Relaxed) {
            Error::Refused(format!("cannot use {service}: {text}"))
        } else {
            Error::Unavailable(format!("{service} is unavailable: {text}"))
        }
    }
}
