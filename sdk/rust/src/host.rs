//! The host's interfaces, one module each: generated from the WIT in a component, and imitated in a native build.
//!
//! A new capability is a module of the same shape on both sides, and a typed wrapper around it.

#[cfg(not(target_family = "wasm"))]
pub use crate::testing::host::{blobs, files, plugin, random, ranks, report, secrets, task};

#[cfg(target_family = "wasm")]
pub use {
    bindings::exports::taskbag::task::plugin,
    bindings::taskbag::ranks::ranks,
    bindings::taskbag::task::{blobs, files, report, secrets, task},
    wasip2::random::random,
};

#[cfg(target_family = "wasm")]
#[allow(missing_docs)]
pub mod bindings {
    wit_bindgen::generate!({
        path: ["../../wit/task", "../../wit/ranks"],
        world: "taskbag:ranks/rank-plugin",
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_plugin",
    });
}
