//! Checks a component before it is stored, so that a mistake shows at once and not on some worker.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use wac_graph::types::Types;
use wasmtime::component::{Component, InstancePre};

use crate::component::command::{PREVIEW1_ENTRY, command_manifest, is_preview1_command};
use crate::component::interfaces::{HostInterface, PLUGIN_INTERFACE, short_name};
use crate::component::signature::{HOW_TO_BUILD, Signature, damaged, unknown_import};
use crate::diagnosis::GuestKind;
use crate::error::off_thread;
use crate::guest::Guest;
use crate::runtime::engine;
use crate::runtime::memory::MemoryMeter;
use crate::runtime::ticker::Ticker;
use crate::runtime::time_limit::TimeLimit;
use crate::{Error, Manifest, Network, Result, Secrets, capability, diagnosis, link};

const MANIFEST_MEMORY_BYTES: u64 = 512 << 20;
const MANIFEST_TIME: Duration = Duration::from_secs(10);

/// What a component is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// Absent for a component that only fills the imports of plugins.
    pub manifest: Option<Manifest>,
    /// The full names of the imports that other components have to fill.
    pub imports: Vec<String>,
    /// The full names of the exports.
    pub exports: Vec<String>,
    /// Whether it is a WASI command. Its manifest then comes from the host.
    #[serde(default)]
    pub is_command: bool,
}

/// What a component says of itself. This is what is cached, so that each build parses the manifest by its own rules.
#[derive(Serialize, Deserialize)]
pub(crate) struct Description {
    manifest_json: Option<String>,
    imports: Vec<String>,
    exports: Vec<String>,
    is_command: bool,
}

impl Description {
    pub async fn of(wasm: Bytes) -> Result<Self> {
        let bytes = wasm.clone();
        if let Some(exports) = off_thread(move || exports_of_command(&bytes)).await? {
            return Ok(Self { manifest_json: None, imports: Vec::new(), exports, is_command: true });
        }
        let (signature, linked) = off_thread(move || compile(&wasm)).await?;
        let manifest_json = if signature.is_plugin() { Some(read_manifest(linked).await?) } else { None };
        Ok(Self { manifest_json, imports: signature.unfilled_imports, exports: signature.exports, is_command: false })
    }

    pub fn check(self) -> Result<Inspection> {
        let Self { manifest_json, imports, exports, is_command } = self;
        let mut manifest = match is_command {
            true => Some(command_manifest()),
            false => manifest_json.as_deref().map(Manifest::parse).transpose()?,
        };
        let is_listed =
            |import| manifest.as_ref().is_some_and(|manifest| manifest.imports.contains_key(short_name(import)));
        if let Some(import) = imports.iter().find(|import| !is_listed(import)) {
            return Err(unknown_import(import));
        }
        if let Some(manifest) = &mut manifest {
            // Compilers drop an import that is never called, and then there is nothing to fill.
            manifest.imports.retain(|name, _| imports.iter().any(|import| short_name(import) == name));
        }
        Ok(Inspection { manifest, imports, exports, is_command })
    }
}

/// Returns `None` unless `wasm` is a WASI command. A command has no manifest to run, so it is not compiled here.
fn exports_of_command(wasm: &[u8]) -> Result<Option<Vec<String>>> {
    if is_preview1_command(wasm)? {
        return Ok(Some(vec![PREVIEW1_ENTRY.into()]));
    }
    let (signature, _) = Signature::read("inspected", wasm, &mut Types::default())?;
    match signature.unfilled_imports.first() {
        _ if !signature.is_command() => Ok(None),
        Some(import) => Err(unknown_import(import)),
        None => Ok(Some(signature.exports)),
    }
}

fn compile(wasm: &[u8]) -> Result<(Signature, InstancePre<Guest>)> {
    let (signature, _) = Signature::read("inspected", wasm, &mut Types::default())?;
    if !signature.is_plugin() && signature.exports.iter().all(|export| HostInterface::parse(export).is_some()) {
        return Err(Error::Incompatible(format!(
            "the component exports {}, while a plugin exports {PLUGIN_INTERFACE}, or an interface that another plugin \
             imports: call `export!` in it, and {HOW_TO_BUILD}",
            signature.describe_exports()
        )));
    }
    let engine = engine::for_inspection().map_err(Error::host)?;
    let component = Component::from_binary(&engine, wasm).map_err(damaged)?;
    let mut linker = capability::linker(&engine).map_err(Error::host)?;
    link::stub(&mut linker, &component, &signature.unfilled_imports).map_err(damaged)?;
    Ok((signature, link::prelink(&linker, &component)?))
}

async fn read_manifest(linked: InstancePre<Guest>) -> Result<String> {
    let plugin = link::as_plugin(linked)?;
    let ticker = Ticker::start(plugin.engine().clone()).map_err(Error::host)?;
    let _ticking = ticker.keep_ticking();
    let time_limit = TimeLimit::start(MANIFEST_TIME);
    let memory = MemoryMeter::new(MANIFEST_MEMORY_BYTES, Arc::default());
    let guest = Guest::new(None, Secrets::default(), Network::default(), memory, time_limit.clone(), None);
    let mut store = guest.into_store(plugin.engine(), None);
    let call = async {
        let instance = plugin.instantiate_async(&mut store).await?;
        instance.taskbag_task_plugin().call_manifest(&mut store).await
    };
    let returned = time_limit.enforce(call).await;
    returned.map_err(|trap| {
        let cause = diagnosis::describe(GuestKind::Plugin, &trap, &store.data().task.console.finish(), false);
        Error::Incompatible(format!("the plugin gave no manifest: {cause}"))
    })
}
