//! Jobs that run a WASI command on each file of a folder.

pub mod command_options;
mod file_pattern;
mod tasks;

pub use file_pattern::FilePattern;
pub(crate) use tasks::check_not_empty;
