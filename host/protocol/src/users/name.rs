//! The name of a user.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result};

const MAX_NAME_BYTES: usize = 32;

/// Only lower case is allowed, so that two names cannot differ in case alone.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String")]
#[schema(value_type = String)]
pub struct UserName(Cow<'static, str>);

impl UserName {
    /// Whoever has the store's credentials or a server's `TASKBAG_TOKEN`.
    pub const ADMIN: Self = Self(Cow::Borrowed("admin"));
    /// Whoever has a server's `TASKBAG_READ_TOKEN`.
    pub const VIEWER: Self = Self(Cow::Borrowed("viewer"));
    /// Stands for all users in a share.
    pub const EVERYONE: Self = Self(Cow::Borrowed("everyone"));

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The start of the keys of this user's rows, in a partition that has the rows of many. No name that a user can
    /// choose starts with it, and neither does another user's prefix.
    pub(crate) fn key_prefix(&self) -> String {
        format!("_{}.", hex::encode(self.as_str()))
    }
}

impl Default for UserName {
    fn default() -> Self {
        Self::ADMIN
    }
}

impl Display for UserName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl TryFrom<String> for UserName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        let is_plain = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c));
        if is_plain && name.len() <= MAX_NAME_BYTES && name.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return Ok(Self(name.into()));
        }
        Err(Error::Invalid(format!(
            "{name:?} cannot name a user: use up to {MAX_NAME_BYTES} lower-case ASCII letters, digits, '-', '_' and \
             '.', starting with a letter or a digit"
        )))
    }
}

impl FromStr for UserName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        name.to_owned().try_into()
    }
}
