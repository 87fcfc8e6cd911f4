//! The entries of the log of changes.

use serde::{Deserialize, Serialize};
use taskbag_protocol::UserName;
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Change)]
pub struct ChangeInfo {
    #[schema(format = DateTime)]
    pub at: String,
    pub user: UserName,
    pub action: String,
    pub target: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ChangePage {
    /// The newest first.
    pub changes: Vec<ChangeInfo>,
    /// Give this as `after` for the next page. Null on the last.
    #[schema(required)]
    pub next: Option<String>,
}
