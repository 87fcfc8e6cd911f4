//! Tests of the protocol and the worker in virtual time.

mod pitfalls;
mod stragglers;
mod support;
mod trials;
mod workers;
