//! The store records one place for its blobs: the database, an S3 bucket or a shared folder.

mod folder;
mod http_client;
mod in_database;
mod objects;
mod place;
mod routing;
mod s3;

pub(super) use place::{Place, assign_place};
