//! What differs between Linux, macOS and Windows. Other crates call this one, and never the system's own interfaces.

pub mod fs;
pub mod process;
