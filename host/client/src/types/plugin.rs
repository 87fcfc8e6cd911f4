//! References to components, and the descriptions of those that were found.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use taskbag_protocol::{Component, DATA_SCHEME, Digest, History, OwnedName, Source, UserName};
use taskbag_sandbox::{Inspection, MAX_COMPONENT_BYTES, Manifest, Sandbox};
use utoipa::ToSchema;

use super::time::rfc3339;
use crate::error::{Context, Error, Result, invalid_input};
use crate::usage_error;

/// A component as a user names it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PluginRef {
    Named {
        name: String,
        version: Option<u32>,
    },
    File(PathBuf),
    /// A data set whose file is the component. This is how a remote client runs one without pushing it.
    DataSet(String),
}

impl PluginRef {
    /// Parses `NAME`, `NAME@VERSION` or `data:NAME`, never a path. Use it for untrusted text, which must not select a
    /// local file.
    pub fn named(text: &str) -> Result<Self> {
        if let Some(name) = text.strip_prefix(DATA_SCHEME) {
            return Ok(Self::DataSet(name.into()));
        }
        let Some((name, version)) = text.split_once('@') else {
            return Ok(Self::Named { name: text.into(), version: None });
        };
        match version.parse() {
            Ok(version) => Ok(Self::Named { name: name.into(), version: Some(version) }),
            Err(_) => usage_error!("{text:?} names no version: write {name}@1, {name}@2 and so on"),
        }
    }
}

impl Display for PluginRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named { name, version: None } => formatter.write_str(name),
            Self::Named { name, version: Some(version) } => write!(formatter, "{name}@{version}"),
            Self::File(path) => path.display().fmt(formatter),
            Self::DataSet(name) => write!(formatter, "{DATA_SCHEME}{name}"),
        }
    }
}

impl FromStr for PluginRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_file = text.to_ascii_lowercase().ends_with(".wasm") && !text.starts_with(DATA_SCHEME);
        if is_file { Ok(Self::File(text.into())) } else { Self::named(text) }
    }
}

/// A component that has passed inspection.
#[derive(Clone)]
pub struct Resolved {
    pub component: Component,
    pub inspection: Inspection,
    pub(crate) wasm: Bytes,
    pub(crate) is_bundled: bool,
    pub(crate) is_stored: bool,
}

impl Resolved {
    pub(crate) async fn of_file(sandbox: &Sandbox, path: &Path) -> Result<Self> {
        let label = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self::of_bytes(sandbox, label, read_component(path).await?, path.display()).await
    }

    /// `source` names the bytes in an error.
    pub(crate) async fn of_bytes(sandbox: &Sandbox, label: String, wasm: Bytes, source: impl Display) -> Result<Self> {
        let inspection = sandbox.inspect(wasm.clone()).await.with_context(|| source)?;
        let component = Component { label, digest: Digest::of(&wasm) };
        Ok(Self { component, inspection, wasm, is_bundled: false, is_stored: false })
    }

    pub fn manifest(&self) -> Result<&Manifest> {
        let label = &self.component.label;
        match &self.inspection.manifest {
            Some(manifest) => Ok(manifest),
            None => usage_error!(
                "{label} runs no tasks of its own: it fills another plugin's import, as in --with IMPORT={label}"
            ),
        }
    }
}

pub(crate) async fn read_component(path: &Path) -> Result<Bytes> {
    let unreadable = || format!("cannot read {}", path.display());
    let metadata = tokio::fs::metadata(path).await.with_context(unreadable)?;
    if !metadata.is_file() {
        invalid_input!("{} is not a file: name a component's .wasm file", path.display());
    }
    if metadata.len() > MAX_COMPONENT_BYTES {
        invalid_input!("{} is over the limit of {} MiB for a component", path.display(), MAX_COMPONENT_BYTES >> 20);
    }
    Ok(tokio::fs::read(path).await.with_context(unreadable)?.into())
}

/// The name under which a file is pushed if it has no manifest to name it.
pub(crate) fn fallback_name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().replace('_', "-")
}

/// A registered name and its versions.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Plugin)]
pub struct PluginVersions {
    pub name: String,
    pub owner: UserName,
    /// The version that the name refers to when none is given.
    pub version: u32,
    /// The version that a rollback returns to.
    #[schema(required)]
    pub previous: Option<u32>,
    /// `NAME@VERSION`.
    pub plugin: String,
    #[schema(value_type = String)]
    pub digest: Digest,
    pub versions: Vec<VersionEntry>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Version)]
pub struct VersionEntry {
    pub version: u32,
    #[schema(value_type = String)]
    pub digest: Digest,
    pub source: Source,
    #[schema(format = DateTime)]
    pub at: String,
}

impl TryFrom<History> for PluginVersions {
    type Error = Error;

    fn try_from(history: History) -> Result<Self> {
        let Component { label, digest } = history.component(None)?;
        let versions = (1..).zip(&history.versions).map(|(version, entry)| VersionEntry {
            version,
            digest: entry.digest,
            source: entry.source,
            at: rfc3339(entry.at),
        });
        Ok(Self {
            versions: versions.collect(),
            previous: history.previous(),
            owner: OwnedName::owner_of(&history.name),
            name: history.name,
            version: history.current,
            plugin: label,
            digest,
        })
    }
}
