//! Who, besides its owner, may use a job, a data set or a plugin.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::name::UserName;
use crate::format::layout::SHARES;
use crate::{JobId, OwnedName, Pool, Result};

/// Each level includes those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// See it, download it, and use it in a job.
    Read,
    /// Change it and remove it.
    Write,
    /// Share it. Only its owner and the admins have this.
    Own,
}

impl Display for Access {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Something that can be shared.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resource {
    Job(JobId),
    DataSet(OwnedName),
    Plugin(OwnedName),
}

impl Resource {
    fn key(&self) -> String {
        match self {
            Self::Job(id) => format!("job.{id}"),
            Self::DataSet(name) => format!("data.{}", name.key()),
            Self::Plugin(name) => format!("plugin.{}", name.key()),
        }
    }
}

impl Display for Resource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Job(id) => write!(formatter, "job {id}"),
            Self::DataSet(name) => write!(formatter, "data set {name}"),
            Self::Plugin(name) => write!(formatter, "plugin {name}"),
        }
    }
}

/// The users that one resource is shared with. It may include [`UserName::EVERYONE`].
pub type Share = BTreeMap<UserName, Access>;

/// All of a pool's shares, as they were when they were read.
#[derive(Debug, Default)]
pub struct Shares(BTreeMap<String, Share>);

impl Shares {
    pub fn access(&self, resource: &Resource, user: &UserName) -> Option<Access> {
        let share = self.0.get(&resource.key())?;
        share.get(user).max(share.get(&UserName::EVERYONE)).copied()
    }
}

impl Pool {
    /// A damaged share is left out, and so gives no access.
    pub async fn shares(&self) -> Result<Shares> {
        let rows = self.rows(SHARES).scan_skipping_damage("").await?;
        Ok(Shares(rows.into_iter().filter_map(|(key, share)| Some((key, share?))).collect()))
    }

    pub async fn share_of(&self, resource: &Resource) -> Result<Share> {
        Ok(self.rows(SHARES).get(&resource.key()).await?.unwrap_or_default())
    }

    /// For a worker, which acts for a user outside any request.
    pub(crate) async fn may_read_data_set(&self, user: &UserName, name: &str) -> Result<bool> {
        let name = OwnedName::parse("a data set", name)?;
        if *user == name.owner || *user == UserName::ADMIN {
            return Ok(true);
        }
        let resource = Resource::DataSet(name);
        let (user_record, shares) = futures::try_join!(self.find_user(user), self.shares())?;
        Ok(user_record.is_some_and(|record| record.is_admin() || shares.access(&resource, user).is_some()))
    }

    /// Gives `user` this access, or with `None` takes it away.
    pub async fn set_access(&self, resource: &Resource, user: &UserName, access: Option<Access>) -> Result<Share> {
        self.update_share(&resource.key(), user, access).await
    }

    /// Call this before a name is freed, so that the next thing of that name starts private.
    pub(crate) async fn delete_share(&self, resource: &Resource) -> Result<()> {
        self.rows(SHARES).delete(&resource.key(), None).await
    }

    pub(super) async fn remove_from_shares(&self, user: &UserName) -> Result<()> {
        for (key, _) in self.shares().await?.0.iter().filter(|(_, share)| share.contains_key(user)) {
            self.update_share(key, user, None).await?;
        }
        Ok(())
    }

    async fn update_share(&self, key: &str, user: &UserName, access: Option<Access>) -> Result<Share> {
        let change = |share: Option<&Share>| {
            let mut share = share.cloned().unwrap_or_default();
            let before = match access {
                Some(access) => share.insert(user.clone(), access),
                None => share.remove(user),
            };
            Ok((before != access).then_some(share))
        };
        Ok(self.rows(SHARES).update(key, change).await?.unwrap_or_default())
    }
}
