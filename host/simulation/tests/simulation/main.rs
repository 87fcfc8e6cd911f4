//! Tests of the protocol and the worker in virtual time.

mod pitfalls;
mod support;
mod trials;
mod workers;
