//! Folders as inputs and outputs: of plugins, and of the WASI commands that `each` runs.

mod each;
mod plugins;
pub mod support;
