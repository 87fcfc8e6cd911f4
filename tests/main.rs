//! End-to-end tests, through the `taskbag` binary.

mod chains;
mod cluster;
mod commands;
mod faults;
mod folders;
#[path = "guests/support.rs"]
mod guests;
mod guides;
mod layering;
mod open_bags;
mod server;
mod support;
mod team;
mod upgrade;
mod workloads;
