//! The user that a client acts for, and what that user may do.

use std::sync::Arc;

use taskbag_protocol::{Access, JobId, Resource, Role, Shares, Spec, User, UserName, UserSettings};
use taskbag_sandbox::NetRule;

use crate::error::{Error, Result};

#[derive(Clone)]
pub struct Caller {
    pub user: Arc<User>,
    shares: Arc<Shares>,
}

impl Caller {
    pub fn new(user: Arc<User>, shares: Arc<Shares>) -> Self {
        Self { user, shares }
    }

    /// Whoever has the store's credentials.
    pub fn admin() -> Self {
        Self::new(Arc::new(User::new(UserName::ADMIN, Role::Admin)), Arc::default())
    }

    pub fn name(&self) -> &UserName {
        &self.user.name
    }

    pub fn role(&self) -> Role {
        self.user.settings.role
    }

    pub fn sees_everything(&self) -> bool {
        self.role() != Role::User
    }

    /// The owner of the names that the caller writes without one.
    pub(crate) fn default_owner(&self) -> UserName {
        if self.sees_everything() { UserName::ADMIN } else { self.name().clone() }
    }

    /// `None` means that the caller may not even know that it exists.
    pub fn access(&self, resource: &Resource, owner: &UserName) -> Option<Access> {
        self.access_unless_shared(owner).or_else(|| self.shares.access(resource, self.name()))
    }

    /// The caller's access to something that cannot be shared.
    pub(crate) fn access_unless_shared(&self, owner: &UserName) -> Option<Access> {
        match self.role() {
            Role::Admin => Some(Access::Own),
            Role::Viewer => Some(Access::Read),
            Role::User => (owner == self.name()).then_some(Access::Own),
        }
    }

    pub fn sees_job(&self, job: JobId, owner: &UserName) -> bool {
        self.access(&Resource::Job(job), owner).is_some()
    }

    /// Fails unless the caller has been granted every secret, group and host that a job names.
    pub fn check_grants(&self, job: &Spec) -> Result<()> {
        match missing_grant(&self.user.settings, job) {
            None => Ok(()),
            Some((what, option)) => Err(Error::Forbidden(format!(
                "{0} may not use {what}: an admin grants it with `taskbag user set {0} {option}`",
                self.name()
            ))),
        }
    }
}

/// The first thing that `job` names and `settings` do not grant, and the option of `user set` that would.
pub(crate) fn missing_grant(settings: &UserSettings, job: &Spec) -> Option<(String, &'static str)> {
    if settings.role == Role::Admin {
        return None;
    }
    let granted: Vec<NetRule> = settings.hosts.iter().filter_map(|rule| rule.parse().ok()).collect();
    let is_covered = |rule: &str| rule.parse().is_ok_and(|rule| granted.iter().any(|granted| granted.covers(&rule)));
    let secret = job.grants.secrets.iter().find(|secret| !settings.secrets.contains(secret));
    let group = job.group.iter().find(|group| !settings.groups.contains(group));
    let host = job.grants.hosts.iter().find(|rule| !is_covered(rule));
    (secret.map(|secret| (format!("the secret {secret}"), "--secrets")))
        .or(group.map(|group| (format!("the group {group}"), "--groups")))
        .or(host.map(|host| (format!("the host {host}"), "--hosts")))
}

/// Fails unless `access` includes `needed`. Someone with no access gets `unknown`, as if `what` did not exist.
pub(crate) fn require(
    access: Option<Access>,
    needed: Access,
    what: impl std::fmt::Display,
    unknown: impl Into<Error>,
) -> Result<()> {
    match access {
        None => Err(unknown.into()),
        Some(access) if access >= needed => Ok(()),
        Some(_) if needed == Access::Own => Err(Error::Forbidden(format!("only its owner may share {what}"))),
        Some(_) => Err(Error::Forbidden(format!("you may read {what}, but not change it: ask its owner"))),
    }
}
