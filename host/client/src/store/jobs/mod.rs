//! Submitting jobs, following them, swapping their code and downloading their outputs.

mod bag_items;
pub(crate) mod checked_request;
pub(crate) mod job_files;
pub(crate) mod logs;
mod lookup;
pub(crate) mod options;
pub(crate) mod outputs;
mod redo;
pub(crate) mod sources;
mod status;
pub(crate) mod submit;
mod swap;
pub(crate) mod watcher;
