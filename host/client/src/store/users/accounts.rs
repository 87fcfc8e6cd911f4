//! Adding, changing and removing users and their tokens, and the log of changes.

use taskbag_protocol::{Digest, OwnedName, StoredToken, User, UserName, UserSettings};
use taskbag_sandbox::NetRule;

use crate::error::{Error, Result};
use crate::store::store_client::StoreClient;
use crate::types::names::check_name;
use crate::types::time::rfc3339;
use crate::usage_error;
use crate::users::caller::missing_grant;
use crate::users::change::{ChangeInfo, ChangePage};
use crate::users::token::Token;
use crate::users::user_info::NewToken;

/// `NAME:` would be misread for the last five, as in `data:parcels`.
const RESERVED_NAMES: [&str; 8] = ["admin", "viewer", "everyone", "auto", "data", "job", "plugin", "step"];
const MAX_TOKENS: usize = 100;
const MAX_GRANTS_OF_A_KIND: usize = 100;
const MAX_CHANGES_LISTED: usize = 10_000;

impl StoreClient {
    pub(super) async fn create_user(&self, name: &UserName, settings: UserSettings) -> Result<NewToken> {
        if RESERVED_NAMES.contains(&name.as_str()) {
            usage_error!("the name {name} is reserved: choose another");
        }
        check_settings(&settings)?;
        if self.pool.find_user(name).await?.is_none() && self.owns_anything(name).await? {
            return Err(Error::Conflict(format!(
                "an earlier user {name} still owns jobs, data sets or plugins, which `taskbag du` lists: remove them, \
                 or choose another name"
            )));
        }
        let (stored, shown) = self.new_token(name);
        self.pool.add_user(&User { name: name.clone(), settings, tokens: vec![stored] }).await?;
        self.log_change("add", format!("user {name}")).await;
        Ok(shown)
    }

    /// A schedule would go on using a grant that has been taken away, so it must be removed first.
    pub(super) async fn change_user(&self, name: &UserName, settings: UserSettings) -> Result<User> {
        check_settings(&settings)?;
        for schedule in self.pool.schedules().await?.iter().filter(|schedule| schedule.spec.owner == *name) {
            if let Some((what, _)) = missing_grant(&settings, &schedule.spec) {
                return Err(Error::Conflict(format!("the schedule {} uses {what}: remove it first", schedule.name)));
            }
        }
        let replace = |user: &mut User| {
            user.settings = settings.clone();
            Ok(())
        };
        let user = self.pool.update_user(name, replace).await?;
        self.log_change("change", format!("user {name}")).await;
        Ok(user)
    }

    pub(super) async fn delete_user(&self, name: &UserName) -> Result<()> {
        if RESERVED_NAMES.contains(&name.as_str()) {
            usage_error!("{name} is built in: a server takes its token from TASKBAG_TOKEN or TASKBAG_READ_TOKEN");
        }
        self.pool.remove_user(name).await?;
        self.log_change("remove", format!("user {name}")).await;
        Ok(())
    }

    pub(super) async fn create_token(&self, name: &UserName) -> Result<NewToken> {
        let (stored, shown) = self.new_token(name);
        let add = |user: &mut User| {
            user.tokens.retain(|token| *token != stored);
            if user.tokens.len() >= MAX_TOKENS {
                let message = format!("{name} has {MAX_TOKENS} tokens, which is the limit: revoke one");
                return Err(taskbag_protocol::Error::Invalid(message));
            }
            user.tokens.push(stored.clone());
            Ok(())
        };
        self.pool.update_user(name, add).await?;
        self.log_change("add", format!("token {} of {name}", shown.id)).await;
        Ok(shown)
    }

    pub(super) async fn delete_token(&self, name: &UserName, id: &str) -> Result<()> {
        let user = self.pool.find_user(name).await?;
        if user.is_some_and(|user| user.tokens.iter().all(|token| token.id != id)) {
            return Err(Error::NotFound(format!("{name} has no token of that id: `taskbag user list` shows the ids")));
        }
        let revoke = |user: &mut User| {
            user.tokens.retain(|token| token.id != id);
            Ok(())
        };
        self.pool.update_user(name, revoke).await?;
        self.log_change("revoke", format!("token {id} of {name}")).await;
        Ok(())
    }

    /// The change has been made, so a failure to record it is logged instead of being returned.
    pub async fn log_change(&self, action: &str, target: String) {
        let user = self.caller.name();
        if let Err(error) = self.pool.log_change(user, action, target.clone()).await {
            tracing::warn!(%user, action, target, "could not record a change: {error}");
        }
    }

    pub(super) async fn change_page(&self, after: Option<&str>, limit: usize) -> Result<ChangePage> {
        if !(1..=MAX_CHANGES_LISTED).contains(&limit) {
            usage_error!("a page may have 1 to {MAX_CHANGES_LISTED} changes, not {limit}");
        }
        // One change more shows whether there is a next page.
        let found = self.pool.changes(after.unwrap_or_default(), limit + 1).await?;
        let next = (found.len() > limit).then(|| found[limit - 1].0.clone());
        let changes = found.into_iter().take(limit).map(|(_, change)| ChangeInfo {
            at: rfc3339(change.at),
            user: change.user,
            action: change.action,
            target: change.target,
        });
        Ok(ChangePage { changes: changes.collect(), next })
    }

    fn new_token(&self, name: &UserName) -> (StoredToken, NewToken) {
        let (token, env) = (Token::random_text(), self.pool.env());
        let id = format!("{:016x}", u64::from_le_bytes(env.random()));
        let stored = StoredToken { id: id.clone(), hash: Digest::of(token.as_bytes()), created: env.now() };
        (stored, NewToken { name: name.clone(), id, token })
    }

    async fn owns_anything(&self, name: &UserName) -> Result<bool> {
        let plugins = self.pool.plugins().await?;
        Ok(self.pool.users_by_data().await?.values().any(|owner| owner == name)
            || plugins.iter().any(|plugin| OwnedName::owner_of(&plugin.name) == *name))
    }
}

fn check_settings(settings: &UserSettings) -> Result<()> {
    let UserSettings { secrets, groups, hosts, .. } = settings;
    if [secrets, groups, hosts].iter().any(|grants| grants.len() > MAX_GRANTS_OF_A_KIND) {
        usage_error!("a user may have {MAX_GRANTS_OF_A_KIND} secrets, as many groups and as many hosts");
    }
    secrets.iter().try_for_each(|secret| check_name("a secret", secret))?;
    groups.iter().try_for_each(|group| check_name("a group", group))?;
    match hosts.iter().find_map(|rule| rule.parse::<NetRule>().err()) {
        Some(why) => usage_error!("{why}"),
        None => Ok(()),
    }
}
