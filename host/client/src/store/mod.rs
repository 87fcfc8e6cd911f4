//! The client that works directly on a store.

pub(crate) mod bags;
mod client_impl;
pub(crate) mod connection;
mod data_sets;
mod demand;
mod disk_usage;
pub(crate) mod estimate;
pub(crate) mod jobs;
mod notices;
mod pipelines;
mod plugins;
mod schedules;
pub(crate) mod search;
pub(crate) mod store_client;
mod tasks;
mod users;
