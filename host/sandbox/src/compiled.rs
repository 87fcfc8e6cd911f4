//! Machine code for a component, or for a WASI preview 1 command, which is a core module.

use std::collections::BTreeMap;

use bytes::Bytes;
use wasmtime::component::Component;
use wasmtime::{Engine, Module, Precompiled};

use crate::component::command::is_preview1_command;
use crate::component::compose::compose;
use crate::component::signature::damaged;
use crate::{Error, Result};

pub(crate) enum Compiled {
    Component(Component),
    Module(Module),
}

impl Compiled {
    /// `with` holds a component for each import of `plugin` but `left_out`.
    pub fn new(engine: &Engine, plugin: &[u8], with: &BTreeMap<String, Bytes>, left_out: Option<&str>) -> Result<Self> {
        if is_preview1_command(plugin)? {
            return Module::from_binary(engine, plugin).map(Self::Module).map_err(damaged);
        }
        Component::from_binary(engine, &compose(plugin, with, left_out)?).map(Self::Component).map_err(damaged)
    }

    /// Like [`new`](Self::new) and [`serialize`](Self::serialize), for code that this processor need not be able to run.
    pub fn serialized(engine: &Engine, plugin: &[u8], with: &BTreeMap<String, Bytes>) -> Result<Vec<u8>> {
        if is_preview1_command(plugin)? {
            return engine.precompile_module(plugin).map_err(damaged);
        }
        engine.precompile_component(&compose(plugin, with, None)?).map_err(damaged)
    }

    pub fn serialize(&self) -> Result<Vec<u8>> {
        match self {
            Self::Component(component) => component.serialize().map_err(Error::host),
            Self::Module(module) => module.serialize().map_err(Error::host),
        }
    }

    /// # Safety
    ///
    /// `code` must be exactly what [`serialize`](Self::serialize) returned.
    #[expect(unsafe_code, reason = "Wasmtime cannot validate machine code")]
    pub unsafe fn deserialize(engine: &Engine, code: &[u8]) -> Option<Self> {
        // SAFETY: the caller vouches for the code.
        match Engine::detect_precompiled(code)? {
            Precompiled::Component => unsafe { Component::deserialize(engine, code) }.ok().map(Self::Component),
            Precompiled::Module => unsafe { Module::deserialize(engine, code) }.ok().map(Self::Module),
        }
    }
}
