//! Finding what the caller refers to, and checking that they may use it.

use std::collections::HashSet;
use std::time::Duration;

use bytesize::ByteSize;
use taskbag_protocol::{
    Access, Job, JobHandle, OwnedName, Resource, UserName, WorkerReport, unknown_data_set, unknown_plugin,
};

use crate::error::{Error, Result};
use crate::store::store_client::StoreClient;
use crate::users::caller::require;

/// A request that stores little may rely on a measurement of this age.
const MAX_MEASUREMENT_AGE: Duration = Duration::from_secs(10);

impl StoreClient {
    /// Reads a job, and fails unless the caller has `needed` for it.
    pub async fn authorized_job(&self, handle: &JobHandle, needed: Access) -> Result<Job> {
        let (job, resource) = (handle.job().await?, Resource::Job(handle.id()));
        require(self.caller.access(&resource, &job.spec.owner), needed, &resource, handle.unknown())?;
        Ok(job)
    }

    /// The full name of an existing data set. A name without an owner is the caller's, or else the admins'.
    pub async fn data_set_name(&self, text: &str, needed: Access) -> Result<OwnedName> {
        let mut name = self.parse_name("a data set", text)?;
        if self.may_mean_admins(text) && self.pool.find_data_set(&name.to_string()).await?.is_none() {
            name.owner = UserName::ADMIN;
        }
        let resource = Resource::DataSet(name.clone());
        require(self.caller.access(&resource, &name.owner), needed, &resource, unknown_data_set(text))?;
        Ok(name)
    }

    /// Like [`data_set_name`](Self::data_set_name), for a plugin.
    pub async fn plugin_name(&self, text: &str, needed: Access) -> Result<OwnedName> {
        let mut name = self.parse_name("a plugin", text)?;
        if self.may_mean_admins(text) && self.pool.history(&name.to_string()).await?.is_none() {
            name.owner = UserName::ADMIN;
        }
        require(self.plugin_access(&name), needed, Resource::Plugin(name.clone()), unknown_plugin(text))?;
        Ok(name)
    }

    /// The full name under which the caller stores a data set.
    pub async fn new_data_set_name(&self, text: &str) -> Result<OwnedName> {
        let name = self.parse_name("a data set", text)?;
        if self.may_mean_admins(text) { Ok(name) } else { self.data_set_name(text, Access::Write).await }
    }

    /// The full name under which the caller pushes a plugin.
    pub(crate) async fn new_plugin_name(&self, text: &str) -> Result<OwnedName> {
        let name = self.parse_name("a plugin", text)?;
        if self.may_mean_admins(text) { Ok(name) } else { self.plugin_name(text, Access::Write).await }
    }

    /// The full name of a pipeline or a schedule, which cannot be shared. Another user's gives the error `unknown`.
    pub(crate) fn private_name(
        &self,
        what: &str,
        text: &str,
        unknown: fn(&str) -> taskbag_protocol::Error,
    ) -> Result<String> {
        let name = self.parse_name(what, text)?.to_string();
        if self.sees_private(&name) { Ok(name) } else { Err(unknown(&name).into()) }
    }

    pub(crate) fn sees_private(&self, full_name: &str) -> bool {
        self.caller.access_unless_shared(&OwnedName::owner_of(full_name)).is_some()
    }

    /// The full name of a new pipeline or schedule. Its jobs will be the caller's, so the name must be too.
    pub(crate) fn new_private_name(&self, what: &str, text: &str) -> Result<OwnedName> {
        let name = self.parse_name(what, text)?;
        if name.owner != self.caller.default_owner() {
            return Err(Error::Forbidden(format!("{text} would be {what} of {}: leave the owner out", name.owner)));
        }
        Ok(name)
    }

    /// The live workers, without the tasks and the secrets' names that the caller may not see.
    pub(crate) async fn visible_workers(&self) -> Result<Vec<WorkerReport>> {
        let mut workers = self.pool.workers().await?;
        if self.caller.sees_everything() {
            return Ok(workers);
        }
        let visible: HashSet<_> = self.visible_jobs().await?.iter().map(|job| job.id).collect();
        workers.retain(|worker| worker.only_jobs.iter().all(|job| visible.contains(job)));
        for worker in &mut workers {
            worker.running.retain(|task| visible.contains(&task.job));
            worker.secrets.retain(|secret| self.caller.user.settings.secrets.contains(secret));
        }
        Ok(workers)
    }

    /// Everyone may use the names of the bundled plugins.
    pub(crate) fn plugin_access(&self, name: &OwnedName) -> Option<Access> {
        let is_bundled = name.owner == UserName::ADMIN && self.bundled.iter().any(|bundled| bundled.name == name.name);
        self.caller.access(&Resource::Plugin(name.clone()), &name.owner).max(is_bundled.then_some(Access::Read))
    }

    /// `what` describes the name in an error, as in "a plugin".
    pub(crate) fn parse_name(&self, what: &str, text: &str) -> Result<OwnedName> {
        let name = OwnedName::parse(what, text).map_err(|why| Error::Usage(why.to_string()))?;
        Ok(if text.contains(':') { name } else { OwnedName { owner: self.caller.default_owner(), ..name } })
    }

    /// How the caller must write a name of the admins': with its owner, if they have one of their own that hides it.
    pub(crate) fn disambiguate<'a>(&self, names: impl IntoIterator<Item = &'a mut String>) {
        let mut names = Vec::from_iter(names);
        let prefix = format!("{}:", self.caller.default_owner());
        let own: Vec<String> = names.iter().filter_map(|name| name.strip_prefix(&prefix)).map(Into::into).collect();
        for name in names.iter_mut().filter(|name| own.contains(name)) {
            name.insert_str(0, &format!("{}:", UserName::ADMIN));
        }
    }

    /// Fails if `owner` is at their limit on stored bytes.
    pub async fn check_room(&self, owner: &UserName) -> Result<()> {
        self.room_after(owner, 1, MAX_MEASUREMENT_AGE).await.map(drop)
    }

    /// Fails unless `owner` may store `bytes` more. Otherwise returns how much they may store, if that has a limit.
    pub async fn check_room_for(&self, owner: &UserName, bytes: u64) -> Result<Option<u64>> {
        self.room_after(owner, bytes, Duration::ZERO).await
    }

    async fn room_after(&self, owner: &UserName, bytes: u64, max_age: Duration) -> Result<Option<u64>> {
        let user = match owner == self.caller.name() {
            true => Some((*self.caller.user).clone()),
            false => self.pool.find_user(owner).await?,
        };
        let Some(user) = user else { return Ok(None) };
        let Some(room) = self.pool.room_left(&user, max_age).await? else { return Ok(None) };
        let room = u64::try_from(room).unwrap_or(0);
        if room < bytes {
            return Err(Error::Forbidden(format!(
                "{owner} may store {}, and has {} of that left: remove jobs or data sets, which `taskbag du` lists, or \
                 ask an admin for more",
                ByteSize(user.stored_byte_limit().unwrap_or_default()),
                ByteSize(room)
            )));
        }
        Ok(Some(room))
    }

    fn may_mean_admins(&self, text: &str) -> bool {
        !self.caller.sees_everything() && !text.contains(':')
    }
}
