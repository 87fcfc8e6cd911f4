//! OpenAPI schemas for the protocol and storage types in this crate's results, since those crates do not use `utoipa`.

use utoipa::ToSchema;

#[derive(ToSchema)]
#[schema(rename_all = "lowercase")]
pub enum JobState {
    Running,
    Done,
    Failed,
    Cancelled,
}

#[derive(ToSchema)]
#[schema(rename_all = "lowercase")]
pub enum PluginSource {
    Bundled,
    Pushed,
}

#[derive(ToSchema)]
#[schema(rename_all = "lowercase")]
pub enum NoticeState {
    Pending,
    Delivered,
    Failed,
}

#[derive(ToSchema)]
pub struct Failure {
    pub task: String,
    pub phase: String,
    pub attempts: u32,
    pub error: String,
}

#[derive(ToSchema)]
pub struct Usage {
    pub queue_requests: u64,
    pub table_requests: u64,
    pub blob_reads: u64,
    pub blob_writes: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
}
