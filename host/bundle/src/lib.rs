//! What the `taskbag` binary carries with it, so that it works with no checkout.
//!
//! The build script compiles the `plugins/` workspace for `wasm32-wasip2`. If `TASKBAG_PREBUILT_PLUGINS` names a
//! folder, it embeds that folder's `.wasm` files instead and compiles nothing.

/// A WebAssembly component that ships inside the binary.
#[derive(Clone, Copy)]
pub struct Component {
    /// The name of its package, such as `clipper-exact`.
    pub name: &'static str,
    /// The content of its `.wasm` file.
    pub bytes: &'static [u8],
    /// The digest of `bytes`, taken at build time so that starting up reads none of them.
    pub sha256: [u8; 32],
}

/// Every bundled component, sorted by name.
pub static COMPONENTS: &[Component] = include!(concat!(env!("OUT_DIR"), "/components.rs"));

/// The file that `TASKBAG_PRECOMPILED` named at build time, which `taskbag plugin precompile` wrote.
pub static PRECOMPILED: Option<&[u8]> = include!(concat!(env!("OUT_DIR"), "/precompiled.rs"));

/// The files that a new plugin is built against, each with its path from the repository's root, sorted by path.
pub static SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The files that `taskbag demo` writes, each with its path in `samples/`, sorted by path.
pub static SAMPLES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/samples.rs"));

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn each_digest_is_that_of_the_embedded_bytes() {
        for component in COMPONENTS {
            assert_eq!(Sha256::digest(component.bytes)[..], component.sha256, "{}", component.name);
        }
    }

    #[test]
    fn sources_hold_the_interface_and_no_build_products() {
        assert!(SOURCES.iter().any(|(path, _)| *path == "wit/task/task.wit"));
        assert!(!SOURCES.iter().any(|(path, _)| path.contains("/target/") || path.ends_with("Cargo.lock")));
        assert!(!SOURCES.iter().any(|(path, _)| path.contains("/__pycache__/")));
    }
}
