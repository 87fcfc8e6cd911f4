//! A pool that several users share through a server.

mod limits;
mod privacy;
mod remote;
mod revocation;
mod routes;
mod support;
mod uploads;
