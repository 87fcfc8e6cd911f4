//! Finding components by name or path, and registering new versions.

use std::collections::BTreeSet;
use std::path::Path;

use bytes::Bytes;
use taskbag_protocol::{Component, Digest, History, Source, unknown_plugin};
use taskbag_sandbox::{Inspection, MAX_COMPONENT_BYTES};

use super::store_client::{BundledComponent, StoreClient};
use crate::error::{Context, Error, Result, invalid_input};
use crate::types::plugin::{PluginRef, PluginVersions, Resolved};
use crate::usage_error;

impl StoreClient {
    /// Finds a component and inspects it. A file is not uploaded until a job uses it.
    pub async fn resolve(&self, plugin: &PluginRef) -> Result<Resolved> {
        match plugin {
            PluginRef::Named { name, version } => {
                let history = self.history(name).await?.ok_or_else(|| unknown_plugin(name))?;
                self.fetch(history.component(*version)?).await
            }
            PluginRef::File(path) => {
                let wasm = read_component(path).await?;
                let inspection =
                    self.sandbox.inspect(wasm.clone()).await.with_context(|| path.display().to_string())?;
                let label = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let component = Component { label, digest: Digest::of(&wasm) };
                Ok(Resolved { component, inspection, wasm, is_bundled: false, is_stored: false })
            }
        }
    }

    /// Reads a component from the store, and inspects it.
    pub async fn fetch(&self, component: Component) -> Result<Resolved> {
        let bundled = self.bundled.iter().find(|bundled| bundled.digest == component.digest);
        let wasm = match bundled {
            Some(bundled) => Bytes::from_static(bundled.wasm),
            None => self.pool.component(component.digest).await?,
        };
        let inspection = self.sandbox.inspect(wasm.clone()).await.with_context(|| component.label.clone())?;
        Ok(Resolved { component, inspection, wasm, is_bundled: bundled.is_some(), is_stored: true })
    }

    /// Uploads the component if it came from a file, so that workers can fetch it.
    pub(crate) async fn ensure_stored(&self, resolved: &Resolved) -> Result<()> {
        if !resolved.is_stored {
            self.pool.store_component(resolved.wasm.clone()).await?;
        }
        Ok(())
    }

    pub(super) async fn push_component_file(
        &self,
        path: &Path,
        name: Option<&str>,
        force: bool,
    ) -> Result<PluginVersions> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace('_', "-");
        let pushed = self.push(read_component(path).await?, name, Some(&stem), force).await;
        pushed.with_context(|| format!("cannot push {}", path.display()))
    }

    /// Registers a component as the next version of `name`, or else of its manifest's name, or else of `fallback_name`.
    /// Without `force`, it must be of the same kind as the current version.
    pub async fn push(
        &self,
        wasm: Bytes,
        name: Option<&str>,
        fallback_name: Option<&str>,
        force: bool,
    ) -> Result<PluginVersions> {
        let inspection = self.sandbox.inspect(wasm.clone()).await?;
        let own_manifest = inspection.manifest.as_ref().filter(|_| !inspection.is_command);
        let Some(name) = name.or(own_manifest.map(|manifest| manifest.name.as_str())).or(fallback_name) else {
            usage_error!("the component has no manifest to name it, so give it a name");
        };
        // Register the bundled version first, so that there is one to roll back to.
        if let Some(history) = self.history(name).await?.filter(|_| !force) {
            self.check_same_kind(history.component(None)?, &inspection).await?;
        }
        let digest = self.pool.store_component(wasm).await?;
        self.pool.register(name, digest, Source::Pushed).await?.try_into()
    }

    /// A component of another kind would break whatever uses the name, so it is most likely a mistake.
    async fn check_same_kind(&self, current: Component, new: &Inspection) -> Result<()> {
        let label = current.label.clone();
        let old = match self.fetch(current).await {
            Ok(resolved) => kind_of(&resolved.inspection),
            Err(error @ Error::Unavailable(_)) => return Err(error),
            // A push is how a version that cannot be read gets replaced.
            Err(_) => return Ok(()),
        };
        match kind_of(new) {
            new if new == old => Ok(()),
            new => Err(Error::Conflict(format!(
                "{label} is {old}, and this is {new}: give it another name, or replace it with --force"
            ))),
        }
    }

    pub(super) async fn roll_back_plugin(&self, name: &str, expected: Option<u32>) -> Result<PluginVersions> {
        self.history(name).await?;
        self.pool.roll_back(name, expected).await?.try_into()
    }

    pub(super) async fn use_plugin_version(&self, name: &str, version: u32) -> Result<PluginVersions> {
        self.history(name).await?;
        self.pool.use_version(name, version).await?.try_into()
    }

    pub(super) async fn remove_plugin_name(&self, name: &str) -> Result<()> {
        let history = self.history(name).await?.ok_or_else(|| unknown_plugin(name))?;
        let is_bundled = self.bundled.iter().any(|bundled| bundled.name == name);
        if is_bundled && history.versions.iter().all(|version| version.source == Source::Bundled) {
            return Err(Error::Conflict(format!("{name} is bundled with taskbag, so it cannot be removed")));
        }
        Ok(self.pool.remove_plugin(name).await?)
    }

    /// Lists the registered plugins, sorted by name.
    pub async fn plugins(&self) -> Result<Vec<PluginVersions>> {
        for bundled in self.bundled.iter() {
            self.history(bundled.name).await?;
        }
        self.pool.plugins().await?.into_iter().map(TryInto::try_into).collect()
    }

    /// Returns the versions of `name`, after registering the bundled one if the store does not have it yet.
    async fn history(&self, name: &str) -> Result<Option<History>> {
        let history = self.pool.history(name).await?;
        let is_unregistered = |bundled: &&BundledComponent| {
            bundled.name == name && history.as_ref().is_none_or(|it| !it.has(bundled.digest))
        };
        let Some(bundled) = self.bundled.iter().find(is_unregistered) else { return Ok(history) };
        let digest = self.pool.store_component(Bytes::from_static(bundled.wasm)).await?;
        Ok(Some(self.pool.register(name, digest, Source::Bundled).await?))
    }
}

/// What a component can be used as, in words for a message.
fn kind_of(inspection: &Inspection) -> String {
    if inspection.is_command {
        return "a WASI command".into();
    }
    if inspection.manifest.is_some() {
        return "a plugin that runs jobs".into();
    }
    // `taskbag:clipper/clipper@1.0.0` fills the import `clipper`.
    let imports: BTreeSet<_> =
        inspection.exports.iter().filter_map(|name| name.split('@').next()?.rsplit('/').next()).collect();
    format!("a component for the import {}", Vec::from_iter(imports).join(" or "))
}

async fn read_component(path: &Path) -> Result<Bytes> {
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
