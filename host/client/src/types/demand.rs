//! How many slots the running jobs could use, for an autoscaler.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Demand {
    /// How many slots the jobs could use. It is zero only if no job has a task left.
    pub wanted: u64,
    /// How many slots the group's live workers have.
    pub slots: usize,
    /// How many jobs have tasks left.
    pub jobs: usize,
    pub tasks_left: u64,
}
