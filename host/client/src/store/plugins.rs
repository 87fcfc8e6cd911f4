//! Finding components by name or path, and registering new versions.

use std::collections::BTreeSet;
use std::path::Path;

use bytes::Bytes;
use taskbag_protocol::{Access, Component, History, OwnedName, Source, unknown_plugin};
use taskbag_sandbox::{Inspection, MAX_COMPONENT_BYTES};

use super::store_client::{BundledComponent, StoreClient};
use crate::error::{Context, Error, Result, invalid_input};
use crate::types::plugin::{PluginRef, PluginVersions, Resolved, fallback_name, read_component};
use crate::usage_error;

impl StoreClient {
    /// Finds a component and inspects it. A file is not uploaded until a job uses it.
    pub async fn resolve(&self, plugin: &PluginRef) -> Result<Resolved> {
        match plugin {
            PluginRef::Named { name, version } => {
                let full_name = self.plugin_name(name, Access::Read).await?.to_string();
                let history = self.history(&full_name).await?.ok_or_else(|| unknown_plugin(name))?;
                self.fetch(history.component(*version)?).await
            }
            PluginRef::File(path) => Resolved::of_file(&self.sandbox, path).await,
            PluginRef::DataSet(name) => {
                let data_set = self.pool.data_set(&self.data_set_name(name, Access::Read).await?.to_string()).await?;
                if data_set.folder_size.is_some() || data_set.content.size() > MAX_COMPONENT_BYTES {
                    invalid_input!(
                        "{plugin} is not a component, which is one file of up to {} MiB",
                        MAX_COMPONENT_BYTES >> 20
                    );
                }
                let wasm = self.pool.folder(&data_set.folder).get(&data_set.content).await?;
                Resolved::of_bytes(&self.sandbox, data_set.file_name.clone(), wasm, data_set.file_name).await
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
        let pushed = self.push(read_component(path).await?, name, Some(&fallback_name(path)), force).await;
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
        let full_name = self.new_plugin_name(name).await?;
        self.check_room_for(&full_name.owner, wasm.len() as u64).await?;
        let name = &full_name.to_string();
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
        let name = &self.plugin_name(name, Access::Write).await?.to_string();
        self.history(name).await?;
        self.pool.roll_back(name, expected).await?.try_into()
    }

    pub(super) async fn use_plugin_version(&self, name: &str, version: u32) -> Result<PluginVersions> {
        let name = &self.plugin_name(name, Access::Write).await?.to_string();
        self.history(name).await?;
        self.pool.use_version(name, version).await?.try_into()
    }

    pub(super) async fn remove_plugin_name(&self, name: &str) -> Result<()> {
        let name = &self.plugin_name(name, Access::Write).await?.to_string();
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
        let mut histories = self.pool.plugins().await?;
        histories
            .retain(|it| OwnedName::parse("a plugin", &it.name).is_ok_and(|name| self.plugin_access(&name).is_some()));
        self.disambiguate(histories.iter_mut().map(|history| &mut history.name));
        histories.into_iter().map(TryInto::try_into).collect()
    }

    /// Returns the versions of `name`, after registering the bundled one if the store does not have it yet.
    pub(super) async fn history(&self, name: &str) -> Result<Option<History>> {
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
