//! How far a job's notice has come.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Timestamp;

/// The part of a job's record that is about its notice. The write that ends the job creates it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Notice {
    pub state: NoticeState,
    /// How many attempts have ended.
    pub attempts: u32,
    /// Why the latest one failed.
    pub error: Option<String>,
    /// No attempt starts before this time.
    pub(super) due: Timestamp,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoticeState {
    #[default]
    Pending,
    Delivered,
    /// No further attempt is made.
    Failed,
}

impl Notice {
    pub fn is_pending(&self) -> bool {
        self.state == NoticeState::Pending
    }

    /// Whether an attempt may start.
    pub fn is_due(&self, now: Timestamp) -> bool {
        self.is_pending() && self.due <= now
    }
}
