//! The time that a guest sees: the real one, or a fixed one that is the same in every run.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

/// A fixed clock starts at the first moment of the year 2000, in UTC.
const FIXED_START: Duration = Duration::from_secs(946_684_800);
/// A fixed clock advances by this at each reading, so that a loop which waits for it ends.
const FIXED_TICK: Duration = Duration::from_micros(10);

/// One guest's clocks. Clones share them.
#[derive(Clone)]
pub(crate) struct Clock(Arc<Source>);

enum Source {
    Real { started: Instant, was_read: AtomicBool },
    Fixed { elapsed: Mutex<Duration> },
}

impl Clock {
    pub fn new(is_fixed: bool) -> Self {
        Self(Arc::new(match is_fixed {
            true => Source::Fixed { elapsed: Mutex::default() },
            false => Source::Real { started: Instant::now(), was_read: AtomicBool::new(false) },
        }))
    }

    /// The time since the guest started.
    pub fn monotonic(&self) -> Duration {
        match &*self.0 {
            Source::Real { started, was_read } => {
                was_read.store(true, Relaxed);
                started.elapsed()
            }
            Source::Fixed { elapsed } => {
                self.count_wait(FIXED_TICK);
                *elapsed.lock()
            }
        }
    }

    /// The time since 1970.
    pub fn wall(&self) -> Duration {
        let elapsed = self.monotonic();
        match &*self.0 {
            Source::Real { .. } => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            Source::Fixed { .. } => FIXED_START + elapsed,
        }
    }

    /// Advances a fixed clock by a time that the guest has asked to wait for.
    pub fn count_wait(&self, duration: Duration) {
        if let Source::Fixed { elapsed } = &*self.0 {
            let mut elapsed = elapsed.lock();
            // WASI counts nanoseconds in 64 bits.
            *elapsed = (*elapsed + duration).min(Duration::from_nanos(u64::MAX) - FIXED_START);
        }
    }

    pub fn has_shown_real_time(&self) -> bool {
        matches!(&*self.0, Source::Real { was_read, .. } if was_read.load(Relaxed))
    }
}
