//! Lets a job that has waited run several short tasks in a row.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

/// A few jobs can alternate task by task. If hundreds did, every pack would stay leased for minutes. So a job that had
/// to wait keeps its place in the queue until its tasks have run for its waiting time divided by this, or for
/// `MAX_RESERVATION`.
const RESERVATION_DIVISOR: u32 = 4;
const MAX_RESERVATION: Duration = Duration::from_millis(500);

/// One job's place in the queue of waiters, which its next tasks reuse for a limited run time. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Reservation(Arc<Mutex<ReservedPlace>>);

#[derive(Default)]
struct ReservedPlace {
    place: u64,
    time_left: Duration,
}

impl Reservation {
    pub(super) fn place(&self) -> Option<u64> {
        let reserved = self.0.lock();
        (!reserved.time_left.is_zero()).then_some(reserved.place)
    }

    pub(super) fn reserve(&self, place: u64, waited: Duration) {
        *self.0.lock() = ReservedPlace { place, time_left: (waited / RESERVATION_DIVISOR).min(MAX_RESERVATION) };
    }

    pub(super) fn spend(&self, time: Duration) {
        let mut reserved = self.0.lock();
        reserved.time_left = reserved.time_left.saturating_sub(time);
    }
}
