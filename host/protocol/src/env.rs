//! Time and randomness, passed in so that a simulation can supply its own.

use std::ops::Add;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

/// Microseconds since 1970 on some machine's clock. Correctness never depends on two clocks agreeing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(u64);

impl Timestamp {
    /// The time from `earlier` to this one, or zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }

    pub(crate) fn just_before(self) -> Self {
        Self(self.0.saturating_sub(1))
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_micros() as u64))
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self(0) + time.duration_since(UNIX_EPOCH).unwrap_or_default()
    }
}

impl From<Timestamp> for SystemTime {
    fn from(time: Timestamp) -> Self {
        UNIX_EPOCH + Duration::from_micros(time.0)
    }
}

/// A process's calendar clock and random numbers. Waiting goes through `tokio::time`, which can be paused.
#[derive(Clone)]
pub struct Env {
    clock: Arc<dyn Fn() -> SystemTime + Send + Sync>,
    random: Arc<Mutex<ChaCha8Rng>>,
}

impl Env {
    /// The system's clock, and random numbers seeded by the operating system.
    pub fn system() -> Self {
        let random = Arc::new(Mutex::new(ChaCha8Rng::from_seed(rand::random())));
        Self { clock: Arc::new(SystemTime::now), random }
    }

    /// A clock that starts at `start` and follows tokio's clock, and random numbers seeded with `seed`.
    pub fn simulated(start: SystemTime, seed: u64) -> Self {
        let started = tokio::time::Instant::now();
        let random = Arc::new(Mutex::new(ChaCha8Rng::seed_from_u64(seed)));
        Self { clock: Arc::new(move || start + started.elapsed()), random }
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)().into()
    }

    pub fn random<const N: usize>(&self) -> [u8; N] {
        self.random.lock().random()
    }

    /// A random time between 75% and 100% of `duration`, so that workers do not all act at once.
    pub fn jitter(&self, duration: Duration) -> Duration {
        duration.mul_f64(self.random.lock().random_range(0.75..=1.0))
    }
}
