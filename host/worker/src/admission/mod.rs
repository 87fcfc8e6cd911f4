//! Decides when another task may start.
//!
//! A task needs a [`Permit`] for as long as it is in progress. It occupies a slot only while it computes, so a worker
//! can have many tasks in progress that wait for I/O.

mod blob_calls;
mod permits;
mod reservation;
mod slot_tracking;
#[cfg(test)]
mod tests;

pub(crate) use permits::{Admission, Permit, PermitKind};
pub(crate) use reservation::Reservation;
pub(crate) use slot_tracking::SlotTracked;
