//! Retries with jitter. Unlike the crates' own, they tell the caller when an earlier try may have taken effect.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use azure_core::headers::{MS_DATE, RANGE_GET_CONTENT_CRC64};
use azure_core::{Context, Method, Policy, PolicyResult, Request, date};
use time::OffsetDateTime;
use tokio::time::{Instant, sleep, timeout};

use super::failure::{Cause, Failure};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

/// How long to keep trying a service that has never answered. The address is probably wrong.
const PATIENCE_AT_FIRST: Duration = Duration::from_secs(3);
const PATIENCE_IN_OUTAGE: Duration = Duration::from_secs(30);
const PATIENCE_WHEN_THROTTLED: Duration = Duration::from_secs(600);
/// How long one try may take while the service has never answered, signing in included.
const FIRST_ANSWER: Duration = Duration::from_secs(8);

#[derive(Debug)]
pub(super) struct Retry {
    service: String,
    has_answered: AtomicBool,
}

impl Retry {
    pub fn new(service: String) -> Self {
        Self { service, has_answered: AtomicBool::new(false) }
    }

    async fn try_once(&self, context: &Context, request: &Request, next: &[Arc<dyn Policy>]) -> PolicyResult {
        let mut request = amended(request);
        let answer = next[0].send(context, &mut request, &next[1..]);
        if self.has_answered.load(Ordering::Relaxed) {
            return answer.await;
        }
        let silence = || Failure::new(&self.service, Cause::Network(format!("no answer in {FIRST_ANSWER:?}")));
        timeout(FIRST_ANSWER, answer).await.map_err(|_| silence())?
    }

    fn patience(&self, failure: &Failure) -> Duration {
        if failure.is_throttling() {
            PATIENCE_WHEN_THROTTLED
        } else if self.has_answered.load(Ordering::Relaxed) {
            PATIENCE_IN_OUTAGE
        } else {
            PATIENCE_AT_FIRST
        }
    }
}

#[async_trait]
impl Policy for Retry {
    async fn send(&self, context: &Context, request: &mut Request, next: &[Arc<dyn Policy>]) -> PolicyResult {
        let (mut started, mut pause, mut repeated) = (Instant::now(), FIRST_PAUSE, false);
        let mut was_throttled = false;
        loop {
            let failure = match self.try_once(context, request, next).await {
                Ok(response) => {
                    self.has_answered.store(true, Ordering::Relaxed);
                    return Ok(response);
                }
                Err(error) => Failure { service: self.service.clone(), repeated, ..error.into() },
            };
            self.has_answered.fetch_or(failure.status().is_some(), Ordering::Relaxed);
            // Time spent throttled is not time spent in an outage.
            if std::mem::replace(&mut was_throttled, failure.is_throttling()) && !failure.is_throttling() {
                started = Instant::now();
            }
            let left = self.patience(&failure).saturating_sub(started.elapsed());
            if !failure.is_transient() || left.is_zero() {
                return Err(failure.into());
            }
            tracing::debug!(%failure, "trying again");
            sleep(pause.mul_f64(rand::random_range(0.5..1.0)).min(left)).await;
            pause = (pause * 2).min(LONGEST_PAUSE);
            repeated = true;
        }
    }
}

/// A copy of the request with today's date, and with what the crates get wrong or cannot say put right.
fn amended(request: &Request) -> Request {
    let mut url = request.url().clone();
    if *request.method() == Method::Post && url.path().ends_with("/messages") {
        // Without this, Azure drops a message after a week.
        url.query_pairs_mut().append_pair("messagettl", "-1");
    }
    let mut amended = Request::new(url, *request.method());
    // The crate asks for a checksum that it never checks, and that makes Azurite fail.
    for (name, value) in request.headers().iter().filter(|(name, _)| **name != RANGE_GET_CONTENT_CRC64) {
        amended.insert_header(name.clone(), value.clone());
    }
    amended.insert_header(MS_DATE, date::to_rfc1123(&OffsetDateTime::now_utc()));
    amended.set_body(request.body().clone());
    amended
}
