//! Measuring how long a task computes and how long it waits, while other tasks share its thread.

use std::future::poll_fn;
use std::ops::Range;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

use taskbag_storage::Meter;
use taskbag_system::process::thread_cpu_time;

use crate::sample_state::ShortenedLoop;

/// When a future was computing, and when it was waiting.
///
/// The time from a wake-up to the next poll is in neither, since other tasks use it. Nor is the time spent waiting for
/// the store, which the model derives from the number of requests.
#[derive(Debug, Default)]
pub(crate) struct Times {
    pub computing: Intervals,
    pub waiting: Intervals,
    /// The processor time that the thread got during `computing`.
    cpu: Duration,
}

impl Times {
    /// The share of `computing` in which the thread did not run.
    pub fn preempted_share(&self) -> f64 {
        let elapsed = self.computing.seconds(None);
        if elapsed > 0.0 { (1.0 - self.cpu.as_secs_f64() / elapsed).max(0.0) } else { 0.0 }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Intervals(Vec<Range<Instant>>);

impl Intervals {
    /// Returns their total length, with the part that is inside a shortened loop scaled up to the full loop.
    pub fn seconds(&self, shortened_loop: Option<ShortenedLoop>) -> f64 {
        let mut total = 0.0;
        for interval in &self.0 {
            total += seconds_between(interval.start, interval.end);
            if let Some(shortened) = shortened_loop {
                let start = interval.start.max(shortened.start);
                let end = shortened.end.map_or(interval.end, |end| end.min(interval.end));
                total += (shortened.factor - 1.0) * seconds_between(start, end);
            }
        }
        total
    }
}

fn seconds_between(start: Instant, end: Instant) -> f64 {
    end.saturating_duration_since(start).as_secs_f64()
}

/// Wraps the executor's waker, and records when it is first woken.
struct TimedWaker {
    woken_at: OnceLock<Instant>,
    inner: Waker,
}

impl Wake for TimedWaker {
    fn wake(self: Arc<Self>) {
        self.woken_at.get_or_init(Instant::now);
        self.inner.wake_by_ref();
    }
}

/// Runs `future` and times it. `meter` must be the meter of the store that `future` uses.
pub(crate) async fn timed<T>(future: impl Future<Output = T>, meter: &Meter) -> (T, Times) {
    let mut future = pin!(future);
    let mut times = Times::default();
    // Set while the future waits for something other than the store.
    let mut wait: Option<(Instant, Arc<TimedWaker>)> = None;
    let timing = poll_fn(|context| {
        let polled_at = Instant::now();
        if let Some((since, waker)) = &wait {
            times.waiting.0.push(*since..*waker.woken_at.get().unwrap_or(&polled_at));
        }
        let waker = Arc::new(TimedWaker { woken_at: OnceLock::new(), inner: context.waker().clone() });
        let cpu_before = thread_cpu_time();
        let poll = future.as_mut().poll(&mut Context::from_waker(&waker.clone().into()));
        times.cpu += thread_cpu_time().saturating_sub(cpu_before);
        times.computing.0.push(polled_at..Instant::now());
        wait = (!meter.has_calls_in_progress()).then(|| (Instant::now(), waker));
        poll
    });
    (timing.await, times)
}

#[cfg(test)]
mod tests {
    use taskbag_storage::Store;

    use super::*;

    #[tokio::test]
    async fn every_pause_counts_as_waiting_except_one_for_the_store() {
        let folder = tempfile::tempdir().unwrap();
        let (store, meter) = Store::open(folder.path().to_str().unwrap()).await.unwrap().metered();
        let (stored, times) = timed(store.blobs.put("a", vec![0; 1 << 20].into()), &meter).await;
        assert!(stored.is_ok() && times.waiting.0.is_empty());
        assert!(!timed(tokio::task::yield_now(), &meter).await.1.waiting.0.is_empty());
    }

    #[tokio::test]
    async fn a_thread_that_does_not_run_counts_as_preempted() {
        let stall = async { std::thread::sleep(Duration::from_millis(50)) };
        assert!(timed(stall, &Store::in_memory().metered().1).await.1.preempted_share() > 0.5);
    }

    #[test]
    fn only_the_time_in_a_shortened_loop_is_scaled() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let intervals = Intervals(vec![at(0)..at(2), at(4)..at(8)]);
        let until = |end| Some(ShortenedLoop { factor: 10.0, start: at(1), end });
        assert_eq!([None, until(Some(at(5))), until(None)].map(|it| intervals.seconds(it)), [6.0, 24.0, 51.0]);
    }
}
