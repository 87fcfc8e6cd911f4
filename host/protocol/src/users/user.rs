//! A user's record.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::name::UserName;
use crate::format::layout::{NOTICE_SECRETS, PIPELINES, STORED_BYTES, TASK_LIMITS, USERS};
use crate::{Digest, Error, Pool, Result, Timestamp};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// May do everything, and has no limits.
    Admin,
    /// May see and change what they own, and what others have shared with them.
    #[default]
    User,
    /// May see everything, and change nothing.
    Viewer,
}

impl Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What an admin decides about a user.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    pub role: Role,
    /// The secrets that the user's jobs may name.
    pub secrets: Vec<String>,
    /// The groups of workers that they may name.
    pub groups: Vec<String>,
    /// The rules that their `--allow-net` rules must stay within.
    pub hosts: Vec<String>,
    /// Across the whole pool.
    pub max_running_tasks: Option<u32>,
    pub max_stored_bytes: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct User {
    pub name: UserName,
    pub settings: UserSettings,
    pub tokens: Vec<StoredToken>,
}

/// All that is kept of a token. A token is long and random, so a plain hash cannot be reversed by guessing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoredToken {
    /// Names the token in lists and in tickets. It is not secret.
    pub id: String,
    pub hash: Digest,
    pub created: Timestamp,
}

impl User {
    /// A user with no grants, limits or tokens.
    pub fn new(name: UserName, role: Role) -> Self {
        Self { name, settings: UserSettings { role, ..UserSettings::default() }, tokens: Vec::new() }
    }

    pub fn is_admin(&self) -> bool {
        self.settings.role == Role::Admin
    }

    pub fn running_task_limit(&self) -> Option<u32> {
        self.settings.max_running_tasks.filter(|_| !self.is_admin())
    }

    pub fn stored_byte_limit(&self) -> Option<u64> {
        self.settings.max_stored_bytes.filter(|_| !self.is_admin())
    }
}

impl Pool {
    /// Fails if the name is taken. `user` must have a token, by which a repeated write is recognised.
    pub async fn add_user(&self, user: &User) -> Result<()> {
        let add = |existing: Option<&User>| match existing {
            None => Ok(Some(user.clone())),
            Some(existing) if existing.tokens == user.tokens => Ok(None),
            Some(_) => Err(Error::Invalid(format!("there is already a user {}: choose another name", user.name))),
        };
        self.rows(USERS).update(user.name.as_str(), add).await.map(drop)
    }

    /// `change` may run more than once, and may then see its own earlier effect.
    pub async fn update_user(&self, name: &UserName, change: impl Fn(&mut User) -> Result<()>) -> Result<User> {
        let update = |user: Option<&User>| {
            let Some(mut user) = user.cloned() else { return Ok(None) };
            change(&mut user)?;
            Ok(Some(user))
        };
        self.rows(USERS).update(name.as_str(), update).await?.ok_or_else(|| unknown_user(name))
    }

    /// Deletes the user, even a damaged one, with all that is theirs but their jobs, data sets and plugins.
    pub async fn remove_user(&self, name: &UserName) -> Result<()> {
        if self.store().table.get(USERS, name.as_str()).await?.is_none() {
            return Err(unknown_user(name));
        }
        // The shares go first, so that a later user of the same name can never inherit one.
        self.remove_from_shares(name).await?;
        for schedule in self.schedules().await?.iter().filter(|schedule| schedule.spec.owner == *name) {
            self.remove_schedule(&schedule.name).await?;
        }
        self.rows(PIPELINES).delete_prefix(&name.key_prefix()).await?;
        for partition in [NOTICE_SECRETS, STORED_BYTES, TASK_LIMITS, USERS] {
            self.rows(partition).delete(name.as_str(), None).await?;
        }
        Ok(())
    }

    pub async fn find_user(&self, name: &UserName) -> Result<Option<User>> {
        self.rows(USERS).get(name.as_str()).await
    }

    /// All readable users, sorted by name.
    pub async fn users(&self) -> Result<Vec<User>> {
        self.rows(USERS).readable_values("").await
    }
}

pub fn unknown_user(name: &UserName) -> Error {
    Error::Unknown(format!("there is no user {name}: an admin's `taskbag user list` shows them"))
}
