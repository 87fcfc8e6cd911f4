//! Naming something to share, and the description of who it is shared with.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use taskbag_protocol::{Access, UserName};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ResourceKind {
    Jobs,
    Data,
    Plugins,
}

impl std::fmt::Display for ResourceKind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// A job, a data set or a plugin, as a user refers to it.
#[derive(Debug, Clone)]
pub struct ResourceRef {
    pub kind: ResourceKind,
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Sharing {
    /// How others refer to it: a job's id, or a name with its owner.
    pub name: String,
    pub owner: UserName,
    /// `everyone` stands for all users.
    pub users: BTreeMap<UserName, Access>,
}
