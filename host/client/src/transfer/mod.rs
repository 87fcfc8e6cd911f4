//! The descriptions of files on their way to and from a pool.

pub(crate) mod outputs;
pub(crate) mod upload;
