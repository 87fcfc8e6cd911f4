//! Plugin names, each of which has a history of versions.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::name::OwnedName;
use crate::format::layout::PLUGINS;
use crate::{Component, Digest, Error, Pool, Resource, Result, Timestamp};

/// All versions of one plugin name.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct History {
    pub name: String,
    /// Version 1 comes first.
    pub versions: Vec<Version>,
    /// The version used when the name is given without `@VERSION`.
    pub current: u32,
    /// Whether a user chose `current`, in which case a new bundled version does not replace it.
    pub chosen: bool,
    /// A random id of the last rollback, by which its author recognises its own write if the reply was lost.
    last_rollback: u64,
    /// The versions that rollbacks return to, the next one last. None stands for all versions below `current`.
    #[serde(default)]
    used_before: Option<Vec<u32>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Version {
    pub digest: Digest,
    pub at: Timestamp,
    pub source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = PluginSource)]
pub enum Source {
    Bundled,
    Pushed,
}

impl History {
    /// The component of the given version, or of the current one.
    pub fn component(&self, version: Option<u32>) -> Result<Component> {
        let name = &self.name;
        let number = version.unwrap_or(self.current);
        let version = number.checked_sub(1).and_then(|index| self.versions.get(index as usize)).ok_or_else(|| {
            Error::Unknown(format!("there is no {name}@{number}: its versions are 1 to {}", self.versions.len()))
        })?;
        Ok(Component { label: format!("{name}@{number}"), digest: version.digest })
    }

    pub fn has(&self, digest: Digest) -> bool {
        self.versions.iter().any(|version| version.digest == digest)
    }

    /// The version that a rollback returns to.
    pub fn previous(&self) -> Option<u32> {
        self.used_before().pop()
    }

    fn used_before(&self) -> Vec<u32> {
        self.used_before.clone().unwrap_or_else(|| (1..self.current).collect())
    }

    /// Makes `version` current, so that a rollback returns to the one that is current now.
    fn switch_to(&mut self, version: u32) {
        let mut used_before = self.used_before();
        used_before.extend((self.current > 0).then_some(self.current));
        used_before.retain(|used| *used != version);
        self.used_before = Some(used_before);
        self.current = version;
    }

    /// Returns the history with `version` added, or None if it has that version already.
    fn with_version(&self, version: Version) -> Option<Self> {
        let is_known = match version.source {
            Source::Bundled => self.has(version.digest),
            Source::Pushed => self.component(None).is_ok_and(|current| current.digest == version.digest),
        };
        if is_known {
            return None;
        }
        let mut history = self.clone();
        history.chosen |= version.source == Source::Pushed;
        if version.source == Source::Pushed || !self.chosen {
            history.switch_to(self.versions.len() as u32 + 1);
        }
        history.versions.push(version);
        Some(history)
    }
}

impl Pool {
    /// Makes a stored component the next version of `name`, unless that would change nothing.
    pub async fn register(&self, name: &str, digest: Digest, source: Source) -> Result<History> {
        let empty = History {
            name: name.into(),
            versions: Vec::new(),
            current: 0,
            chosen: false,
            last_rollback: 0,
            used_before: None,
        };
        let version = Version { digest, at: self.env().now(), source };
        let add = |history: Option<&History>| Ok(history.unwrap_or(&empty).with_version(version.clone()));
        Ok(self.rows(PLUGINS).update(&row_key(name)?, add).await?.unwrap_or(empty))
    }

    /// Points `name` at the version that was in use before its current one. Fails if `expected` is another version.
    pub async fn roll_back(&self, name: &str, expected: Option<u32>) -> Result<History> {
        let last_rollback = u64::from_le_bytes(self.env().random());
        let step_back = |history: Option<&History>| {
            let Some(old) = history.filter(|history| history.last_rollback != last_rollback) else { return Ok(None) };
            let mut used_before = old.used_before();
            let Some(current) = used_before.pop() else {
                return Err(Error::Invalid(format!(
                    "no version was in use before {name}@{}, so there is none to go back to: `taskbag plugin use \
                     {name}@VERSION` chooses any version",
                    old.current
                )));
            };
            if let Some(expected) = expected.filter(|expected| *expected != current) {
                return Err(Error::Invalid(format!(
                    "a rollback would return to {name}@{current}: `taskbag plugin use {name}@{expected}` chooses \
                     version {expected}"
                )));
            }
            Ok(Some(History { current, chosen: true, last_rollback, used_before: Some(used_before), ..old.clone() }))
        };
        self.rows(PLUGINS).update(&row_key(name)?, step_back).await?.ok_or_else(|| unknown_plugin(name))
    }

    /// Points `name` at any of its versions.
    pub async fn use_version(&self, name: &str, version: u32) -> Result<History> {
        let choose = |history: Option<&History>| {
            let Some(mut history) = history.cloned() else { return Ok(None) };
            history.component(Some(version))?;
            history.switch_to(version);
            history.chosen = true;
            Ok(Some(history))
        };
        self.rows(PLUGINS).update(&row_key(name)?, choose).await?.ok_or_else(|| unknown_plugin(name))
    }

    /// Deletes `name` with all its versions. Their components stay for as long as a job uses them.
    pub async fn remove_plugin(&self, name: &str) -> Result<()> {
        self.history(name).await?.ok_or_else(|| unknown_plugin(name))?;
        self.delete_share(&Resource::Plugin(OwnedName::parse("a plugin", name)?)).await?;
        self.rows(PLUGINS).delete(&row_key(name)?, None).await
    }

    pub async fn history(&self, name: &str) -> Result<Option<History>> {
        self.rows(PLUGINS).get(&row_key(name)?).await
    }

    /// All readable plugin histories. Those of each owner are together, and sorted by name.
    pub async fn plugins(&self) -> Result<Vec<History>> {
        self.rows(PLUGINS).readable_values("").await
    }
}

fn row_key(name: &str) -> Result<String> {
    Ok(OwnedName::parse("a plugin", name)?.key())
}

pub fn unknown_plugin(name: &str) -> Error {
    Error::Unknown(format!("this store has no plugin {name}: `taskbag plugin list` shows them"))
}
