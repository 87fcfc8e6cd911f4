//! Matches a component's imports with what the host offers.

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre, Linker, LinkerInstance, ResourceType};
use wasmtime::{Engine, bail};

use crate::guest::Guest;
use crate::interfaces::{self, HostInterface};
use crate::{Error, Result};

wasmtime::component::bindgen!({
    path: ["../../wit/task", "../../wit/ranks"],
    inline: "package taskbag:host; world task-plugin { include taskbag:ranks/rank-plugin@1.0.0; }",
    world: "taskbag:host/task-plugin",
    imports: {
        "taskbag:task/blobs.[method]reader.read": async | trappable,
        "taskbag:task/blobs.[method]writer.write": async | trappable,
        "taskbag:task/blobs.[method]writer.append": async | trappable,
        "taskbag:task/blobs.[static]writer.finish": async | trappable,
        "taskbag:task/task.emit": async | trappable,
        "taskbag:task/task.spawn": async | trappable,
        "taskbag:task/task.join": async | trappable,
        "taskbag:task/task.next-results": async | trappable,
        "taskbag:task/task.checkpoint": async | trappable,
        "taskbag:ranks/ranks.spawn": async | trappable,
        "taskbag:ranks/ranks.send": async | trappable,
        "taskbag:ranks/ranks.receive": async | trappable,
        "taskbag:ranks/ranks.offer": async | trappable,
        "taskbag:ranks/ranks.take": async | trappable,
        default: trappable,
    },
    with: {
        "taskbag:task/blobs.reader": crate::capability::OpenReader,
        "taskbag:task/blobs.writer": crate::capability::OpenWriter,
        "taskbag:task/task.task-options": crate::capability::OpenOptions,
    },
    exports: { default: async },
});

/// Resolves the imports once, so that each instance only has to start.
pub(crate) fn prelink(linker: &Linker<Guest>, component: &Component) -> Result<InstancePre<Guest>> {
    linker.instantiate_pre(component).map_err(|cause| {
        let (cause, ty) = (format!("{cause:#}"), component.component_type());
        let mut culprits = ty.imports(linker.engine()).map(|(name, _)| name).filter(|name| cause.contains(name));
        match culprits.find_map(HostInterface::parse).filter(HostInterface::is_newer) {
            Some(interface) => interface.needs_newer_host(),
            None => Error::DoesNotFit(format!(
                "the component has an unknown import ({cause}), while Taskbag offers {}: rebuild it against those",
                interfaces::offered()
            )),
        }
    })
}

/// Finds the plugin's exports, and checks their types.
pub(crate) fn as_plugin(linked: InstancePre<Guest>) -> Result<TaskPluginPre<Guest>> {
    TaskPluginPre::new(linked).map_err(|cause| {
        let interface = interfaces::PLUGIN_INTERFACE;
        Error::DoesNotFit(format!(
            "the component's exports differ from {interface} ({cause:#}): rebuild it against that"
        ))
    })
}

/// Fills the `foreign` imports with functions that trap, so that a plugin can start without their components.
pub(crate) fn stub(linker: &mut Linker<Guest>, component: &Component, foreign: &[String]) -> wasmtime::Result<()> {
    let mut stubs = Stubs { engine: component.engine(), resources: Vec::new() };
    for (name, import) in component.component_type().imports(component.engine()) {
        if foreign.iter().any(|foreign| foreign == name) {
            stubs.define(&mut linker.root(), name, import.ty)?;
        } else if let ComponentItem::ComponentInstance(interface) = import.ty {
            stubs.resources.extend(interface.exports(stubs.engine).filter_map(|(_, export)| match export.ty {
                ComponentItem::Resource(resource) => Some(resource),
                _ => None,
            }));
        }
    }
    Ok(())
}

struct Stubs<'a> {
    engine: &'a Engine,
    /// Those that the host defines. An interface that uses one must not define it again.
    resources: Vec<ResourceType>,
}

impl Stubs<'_> {
    fn define(&self, parent: &mut LinkerInstance<Guest>, name: &str, item: ComponentItem) -> wasmtime::Result<()> {
        match item {
            ComponentItem::ComponentInstance(interface) => {
                let mut instance = parent.instance(name)?;
                interface.exports(self.engine).try_for_each(|(name, item)| self.define(&mut instance, name, item.ty))
            }
            ComponentItem::ComponentFunc(_) => parent.func_new(name, |_, _, _, _| bail!(Guest::NO_TASK)),
            ComponentItem::Resource(resource) if !self.resources.contains(&resource) => {
                parent.resource(name, ResourceType::host::<()>(), |_, _| Ok(()))
            }
            _ => Ok(()),
        }
    }
}
