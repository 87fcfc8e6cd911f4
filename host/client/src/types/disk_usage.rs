//! The entries that `du` and `gc` report.

use serde::{Deserialize, Serialize};
use taskbag_protocol::UserName;
use utoipa::ToSchema;

/// The space that one job, data set, component or cache takes.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DiskUsage {
    pub kind: DiskUsageKind,
    pub name: String,
    pub bytes: u64,
    pub detail: String,
    /// The user that it counts against.
    #[schema(required)]
    pub owner: Option<UserName>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DiskUsageKind {
    Job,
    Data,
    Component,
    Records,
    /// Data that a job no longer needs.
    Leftovers,
    /// Compiled code, which is on this machine and not in the store.
    Cache,
    /// The files in which this user's commands save each job's output paths.
    Notes,
}

impl std::fmt::Display for DiskUsageKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl DiskUsage {
    pub fn new(kind: DiskUsageKind, name: impl ToString, bytes: u64, detail: impl Into<String>) -> Self {
        Self { kind, name: name.to_string(), bytes, detail: detail.into(), owner: None }
    }
}
