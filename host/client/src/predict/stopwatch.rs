//! Telling a task's computing from its waiting, while other tasks share its thread.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Wake, Waker};
use std::time::{Duration, Instant};

/// The time from a wake-up to the next poll is in neither, since it is spent on other tasks.
#[derive(Debug, Default)]
pub(super) struct Times {
    pub computing: Duration,
    pub waiting: Duration,
}

struct Alarm {
    rang: OnceLock<Instant>,
    executor: Waker,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.rang.get_or_init(Instant::now);
        self.executor.wake_by_ref();
    }
}

pub(super) async fn timed<T>(future: impl Future<Output = T>) -> (T, Times) {
    let (mut future, mut times, mut asleep) = (pin!(future), Times::default(), None::<(Instant, Arc<Alarm>)>);
    let timing = poll_fn(|context| {
        let polled = Instant::now();
        if let Some((since, alarm)) = &asleep {
            times.waiting += alarm.rang.get().unwrap_or(&polled).saturating_duration_since(*since);
        }
        let alarm = Arc::new(Alarm { rang: OnceLock::new(), executor: context.waker().clone() });
        let poll = future.as_mut().poll(&mut Context::from_waker(&alarm.clone().into()));
        times.computing += polled.elapsed();
        asleep = Some((Instant::now(), alarm));
        poll
    });
    (timing.await, times)
}
