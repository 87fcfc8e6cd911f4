//! How much memory this process may use, on macOS and Windows.

/// The machine's memory.
pub fn memory_limit() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    Some(system.total_memory()).filter(|bytes| *bytes > 0)
}
