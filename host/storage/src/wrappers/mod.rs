//! Stores that add one behaviour to another store, whatever its back end.

mod blob_cache;
pub(crate) mod intercept;
pub(crate) mod limits;
pub(crate) mod meter;
