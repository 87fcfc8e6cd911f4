//! The host's interfaces, one module each: generated from the WIT in a component, and imitated in a native build.
//!
//! A new capability is a module of the same shape on both sides, and a typed wrapper around it.

#[cfg(not(target_family = "wasm"))]
pub use crate::testing::host::{blobs, files, folders, measures, plugin, random, ranges, ranks, report, secrets, task};

#[cfg(target_family = "wasm")]
pub use {
    bindings::exports::taskbag::compare::measures,
    bindings::exports::taskbag::task::plugin,
    bindings::taskbag::folders::folders,
    bindings::taskbag::ranges::ranges,
    bindings::taskbag::ranks::ranks,
    bindings::taskbag::task::{blobs, files, report, secrets, task},
    wasip2::random::random,
};

#[cfg(target_family = "wasm")]
#[allow(missing_docs)]
pub mod bindings {
    wit_bindgen::generate!({
        path: [
            "../../wit/task",
            "../../wit/ranks",
            "../../wit/net",
            "../../wit/folders",
            "../../wit/ranges",
            "../../wit/compare",
        ],
        // A plugin imports only the functions that it calls, so it runs on any host that has those.
        inline: "package taskbag:sdk;
            world full-plugin {
                include taskbag:ranks/rank-plugin@1.0.0;
                import taskbag:net/rate-limit@1.0.0;
                import taskbag:folders/folders@1.0.0;
                import taskbag:ranges/ranges@1.0.0;
                export taskbag:compare/measures@1.0.0;
            }",
        world: "taskbag:sdk/full-plugin",
        generate_all,
        pub_export_macro: true,
        export_macro_name: "export_plugin",
    });
}
