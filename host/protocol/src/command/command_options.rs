//! The names of a WASI command's options.

/// The folder whose files it runs on.
pub const IN: &str = "in";
/// The folder that receives what it writes.
pub const OUT: &str = "out";
/// The pattern that selects files.
pub const GLOB: &str = "glob";
/// The program's own arguments.
pub const ARGS: &str = "args";
