//! Deleting rows needs disk space too. The store stops growing before its disk is full, so that it can always be cleared.

use std::path::Path;

use super::error::{disk_full, io_failure};
use crate::Result;

/// The space kept free, unless that is more than a quarter of the disk.
const HEADROOM: u64 = 64 << 20;

/// Fails unless the store at `root` may grow by `bytes`.
pub(super) fn check(root: &Path, bytes: usize) -> Result<()> {
    let disk = taskbag_system::fs::disk_space(root).map_err(|error| io_failure(root, error))?;
    if fits(bytes as u64, disk.total_space(), disk.available_space()) { Ok(()) } else { Err(disk_full(root)) }
}

fn fits(bytes: u64, size: u64, free: u64) -> bool {
    // Some file systems report no size at all.
    size == 0 || bytes + HEADROOM.min(size / 4) <= free
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headroom_is_kept_on_a_disk_of_any_size() {
        assert!(fits(10, 1 << 40, HEADROOM + 10) && !fits(11, 1 << 40, HEADROOM + 10));
        assert!(fits(10, 400, 110) && !fits(11, 400, 110));
        assert!(fits(10, 0, 0));
    }
}
