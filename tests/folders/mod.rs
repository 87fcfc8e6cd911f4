//! Folders as inputs and outputs: of plugins, and of the WASI commands that `each` runs.

mod each;
mod in_place;
mod plugins;
pub mod support;
