//! A plugin's Cargo project: starting one from a template, and compiling it.

mod cargo;
mod scaffold;

pub use cargo::build;
pub use scaffold::{create, templates};
