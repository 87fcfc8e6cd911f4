//! What a guest can import, one module for each capability.

pub(crate) mod bindings;
mod blobs;
mod clocks;
mod file_system;
mod files;
mod handle;
mod http;
pub(crate) mod preview1;
mod ranks;
mod rate_limit;
mod report;
mod secrets;
mod task;
mod wasi;

use wasmtime::Engine;
use wasmtime::component::{HasSelf, Linker};

use self::bindings::TaskPlugin;
use crate::guest::Guest;

/// Offers every capability. Whether a task may use one is decided when it calls.
pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    file_system::replace_in_linker(&mut linker)?;
    clocks::replace_in_linker(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    TaskPlugin::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    Ok(linker)
}
