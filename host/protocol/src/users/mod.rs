//! The people who share a pool: their names, tokens, grants and limits, and what they share with each other.

mod changes;
mod name;
mod shares;
mod stored_bytes;
mod task_limit;
mod uploads;
mod user;

pub use changes::Change;
pub use name::UserName;
pub use shares::{Access, Resource, Share, Shares};
pub use task_limit::TaskLimitClaim;
pub use uploads::{Upload, UploadId};
pub use user::{Role, StoredToken, User, UserSettings, unknown_user};
