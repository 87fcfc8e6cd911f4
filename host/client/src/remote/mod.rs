//! The client that works through a server's HTTP API, with only a token.

mod client_impl;
mod connection;
mod items;
mod local_job;
mod operations_impl;
mod outputs;
mod rows;
pub(crate) mod server_client;
mod submit;
mod upload;
