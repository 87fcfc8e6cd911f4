//! Tests of the protocol and the worker in virtual time.

mod notices;
mod pauses;
mod pitfalls;
mod redo;
mod redo_bags;
mod schedules;
mod stragglers;
mod sums;
mod support;
mod trials;
mod workers;
