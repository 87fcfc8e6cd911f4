//! The client's requests and results. Most results are also the JSON of `--json` and of the HTTP API.

pub(crate) mod data_set;
pub(crate) mod demand;
pub(crate) mod disk_usage;
pub(crate) mod job;
pub(crate) mod names;
pub(crate) mod new_job;
pub(crate) mod plugin;
pub(crate) mod request;
pub(crate) mod retry_outlook;
pub(crate) mod status;
pub(crate) mod time;
pub(crate) mod worker;
