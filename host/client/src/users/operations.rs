//! The operations on users and shares.

use async_trait::async_trait;
use taskbag_protocol::{Access, UserName, UserSettings};

use super::change::ChangePage;
use super::sharing::{ResourceRef, Sharing};
use super::user_info::{NewToken, UserInfo};
use crate::error::Result;

/// The part of a [`Client`](crate::Client) that manages users, and what they share.
#[async_trait]
pub trait UserOperations: Send + Sync {
    /// Lists the users that have been added, sorted by name.
    async fn users(&self) -> Result<Vec<UserInfo>>;

    /// Adds a user with one token.
    async fn add_user(&self, name: &UserName, settings: UserSettings) -> Result<NewToken>;

    /// Replaces a user's role, grants and limits.
    async fn set_user(&self, name: &UserName, settings: UserSettings) -> Result<UserInfo>;

    /// Deletes a user with their tokens and schedules. Their jobs, data sets and plugins stay.
    async fn remove_user(&self, name: &UserName) -> Result<()>;

    async fn add_token(&self, name: &UserName) -> Result<NewToken>;

    async fn revoke_token(&self, name: &UserName, id: &str) -> Result<()>;

    /// Returns up to `limit` changes, the newest first. `after` is the `next` of the page before.
    async fn changes(&self, after: Option<&str>, limit: usize) -> Result<ChangePage>;

    async fn sharing(&self, resource: &ResourceRef) -> Result<Sharing>;

    /// Gives `user` this access, or with `None` takes it away.
    async fn share(&self, resource: &ResourceRef, user: &UserName, access: Option<Access>) -> Result<Sharing>;
}
