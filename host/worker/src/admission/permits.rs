//! Grants permits to waiting tasks within the worker's limits: to the users in turn, and by priority within a user.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use futures::FutureExt;
use parking_lot::Mutex;
use taskbag_protocol::{Spec, UserName};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::reservation::Reservation;
use crate::config::Config;
use crate::runner::Runner;

/// A worker's admission control. Clones share the same state.
#[derive(Clone)]
pub(crate) struct Admission(Arc<Inner>);

struct Inner {
    max_in_flight: usize,
    max_memory_bytes: u64,
    runner: Arc<dyn Runner>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    slots: usize,
    /// Blob calls that tasks are waiting for.
    blob_calls: usize,
    /// Whether the latest permit to be granted was exclusive.
    is_exclusive: bool,
    arrivals: u64,
    grants: u64,
    /// Every user that this worker has served. A permit refers to its user by the index here.
    users: Vec<UserQueue>,
}

struct UserQueue {
    name: UserName,
    /// How many permits the user may hold.
    allowance: usize,
    /// Permits that are held.
    in_flight: usize,
    /// Permits that occupy a slot.
    computing: usize,
    /// The number of the user's latest grant.
    last_grant: u64,
    /// Ordered by priority, place and arrival. A place is an arrival number, so jobs of equal priority alternate.
    waiters: BTreeMap<(Reverse<i32>, u64, u64), Waiter>,
}

struct Waiter {
    kind: PermitKind,
    arrived: Instant,
    reservation: Reservation,
    /// Whether the waiter joined at the back of the queue, and so reserves a new place when it is admitted.
    needs_new_place: bool,
    sender: oneshot::Sender<Permit>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PermitKind {
    /// Other tasks may run at the same time.
    Shared,
    /// The task is the only one in the worker.
    Exclusive,
}

/// One task's right to run in this worker. A new permit occupies a slot.
pub(crate) struct Permit {
    admission: Admission,
    user: usize,
    is_computing: bool,
    granted: Instant,
    reservation: Reservation,
}

impl Admission {
    pub fn new(config: &Config, runner: Arc<dyn Runner>) -> Self {
        let state = Mutex::new(State { slots: config.slots, ..State::default() });
        Self(Arc::new(Inner { max_in_flight: config.in_flight, max_memory_bytes: config.memory_bytes, runner, state }))
    }

    pub fn slots(&self) -> usize {
        self.0.state.lock().slots
    }

    /// Affects only tasks that have not started.
    pub fn set_slots(&self, slots: usize) {
        self.update(|state| state.slots = slots);
    }

    /// Sets how many of the user's tasks may be in progress. It starts at zero for everyone but the built-in admin.
    pub fn set_allowance(&self, user: &UserName, allowance: usize) {
        self.update(|state| state.user(user).allowance = allowance);
    }

    /// The most tasks of the user that can be in progress until the allowance is set again.
    pub fn max_in_progress(&self, user: &UserName) -> usize {
        let mut state = self.0.state.lock();
        let user = state.user(user);
        user.in_flight.max(user.allowance.min(self.0.max_in_flight))
    }

    /// Joins the queue immediately, without waiting for the first poll. Dropping the future leaves the queue.
    pub fn acquire(&self, job: &Spec, kind: PermitKind) -> impl Future<Output = Permit> + Unpin + Send + use<> {
        self.enqueue(job, kind, Reservation::default())
    }

    /// Acquires a shared permit for a job's next task, from its reserved place unless that is used up.
    pub fn acquire_next(
        &self,
        job: &Spec,
        reservation: &Reservation,
    ) -> impl Future<Output = Permit> + Unpin + Send + use<> {
        self.enqueue(job, PermitKind::Shared, reservation.clone())
    }

    pub(super) fn blob_call_started(&self) {
        self.update(|state| state.blob_calls += 1);
    }

    pub(super) fn blob_call_ended(&self) {
        self.update(|state| state.blob_calls -= 1);
    }

    fn enqueue(
        &self,
        job: &Spec,
        kind: PermitKind,
        reservation: Reservation,
    ) -> impl Future<Output = Permit> + Unpin + Send + use<> {
        let (sender, receiver) = oneshot::channel();
        let arrived = Instant::now();
        let reserved_place = reservation.place();
        let needs_new_place = reserved_place.is_none();
        self.update(|state| {
            state.arrivals += 1;
            let order = (Reverse(job.priority), reserved_place.unwrap_or(state.arrivals), state.arrivals);
            let waiter = Waiter { kind, arrived, reservation, needs_new_place, sender };
            state.user(&job.owner).waiters.insert(order, waiter);
        });
        let keep_alive = self.clone();
        receiver.map(move |permit| {
            drop(keep_alive);
            permit.expect("this future keeps the queue alive, and a waiter stays queued until it gets its permit")
        })
    }

    /// Applies `change`, and then grants every permit that the new state allows.
    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.0.state.lock();
        change(&mut state);
        let mut admitted = Vec::new();
        while let Some(waiter) = self.0.admit_next(&mut state) {
            admitted.push(waiter);
        }
        drop(state);
        for (user, place, Waiter { arrived, reservation, needs_new_place, sender, .. }) in admitted {
            let granted = Instant::now();
            if needs_new_place {
                reservation.reserve(place, granted - arrived);
            }
            // If the waiter has just left, the permit is dropped, which releases it.
            sender.send(Permit { admission: self.clone(), user, is_computing: true, granted, reservation }).ok();
        }
    }
}

impl State {
    fn user(&mut self, name: &UserName) -> &mut UserQueue {
        let index = self.users.iter().position(|user| user.name == *name).unwrap_or_else(|| {
            self.users.push(UserQueue::new(name.clone()));
            self.users.len() - 1
        });
        &mut self.users[index]
    }

    /// Of the users who have a waiter and may start it, the one who has least of the worker.
    fn next_user(&mut self) -> Option<usize> {
        self.users.iter_mut().for_each(UserQueue::drop_departed_waiters);
        let users = self.users.iter().enumerate();
        let ready = users.filter(|(_, user)| !user.waiters.is_empty() && user.in_flight < user.allowance);
        ready.min_by_key(|(_, user)| (user.computing, user.in_flight, user.last_grant)).map(|(index, _)| index)
    }
}

impl UserQueue {
    fn new(name: UserName) -> Self {
        let allowance = if name == UserName::ADMIN { usize::MAX } else { 0 };
        Self { name, allowance, in_flight: 0, computing: 0, last_grant: 0, waiters: BTreeMap::new() }
    }

    fn drop_departed_waiters(&mut self) {
        while self.waiters.first_key_value().is_some_and(|(_, waiter)| waiter.sender.is_closed()) {
            self.waiters.pop_first();
        }
    }
}

impl Inner {
    /// Removes the next waiter if it may start now, and returns it with its user and its place.
    fn admit_next(&self, state: &mut State) -> Option<(usize, u64, Waiter)> {
        let index = state.next_user()?;
        let kind = state.users[index].waiters.first_key_value()?.1.kind;
        let is_busy = state.users.iter().any(|user| user.in_flight > 0);
        if is_busy && (kind == PermitKind::Exclusive || !self.has_room(state, &state.users[index])) {
            return None;
        }
        state.is_exclusive = kind == PermitKind::Exclusive;
        state.grants += 1;
        let user = &mut state.users[index];
        user.in_flight += 1;
        user.computing += 1;
        user.last_grant = state.grants;
        user.waiters.pop_first().map(|((_, place, _), waiter)| (index, place, waiter))
    }

    fn has_room(&self, state: &State, user: &UserQueue) -> bool {
        let in_flight: usize = state.users.iter().map(|user| user.in_flight).sum();
        let computing: usize = state.users.iter().map(|user| user.computing).sum();
        !state.is_exclusive
            && in_flight < self.max_in_flight
            // Another user's tasks may run for hours, so a user who has no slot shares the threads with them.
            && (computing < state.slots || user.computing == 0)
            // A task that waits for the store will soon need a slot again, and holds its memory in the meantime.
            && computing + state.blob_calls < 2 * state.slots
            && self.runner.memory_in_use() < self.max_memory_bytes
    }
}

impl Permit {
    /// Occupies or frees a slot.
    pub(super) fn set_computing(&mut self, is_computing: bool) {
        if self.is_computing != is_computing {
            self.is_computing = is_computing;
            self.admission.update(|state| {
                let user = &mut state.users[self.user];
                if is_computing { user.computing += 1 } else { user.computing -= 1 }
            });
        }
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.reservation.spend(self.granted.elapsed());
        self.admission.update(|state| {
            let user = &mut state.users[self.user];
            user.in_flight -= 1;
            user.computing -= usize::from(self.is_computing);
        });
    }
}
