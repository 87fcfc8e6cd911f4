//! Reading what the system holds in memory, without ever waiting for a disk.

use std::ops::Range;
use std::path::Path;

/// Returns as much of `range` as the file has. Returns `None` if that could wait or fails for any reason, and always on
/// systems that cannot tell.
#[cfg(target_os = "linux")]
pub fn read_if_cached(path: &Path, range: Range<u64>) -> Option<Vec<u8>> {
    use std::io::IoSliceMut;

    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, fstat, openat2};
    use rustix::io::{ReadWriteFlags, preadv2};

    let file = openat2(CWD, path, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::CACHED).ok()?;
    let end = range.end.min(fstat(&file).ok()?.st_size.try_into().ok()?);
    let mut bytes = vec![0; end.saturating_sub(range.start).try_into().ok()?];
    let count = preadv2(&file, &mut [IoSliceMut::new(&mut bytes)], range.start, ReadWriteFlags::NOWAIT).ok()?;
    (count == bytes.len()).then_some(bytes)
}

#[cfg(not(target_os = "linux"))]
pub fn read_if_cached(_path: &Path, _range: Range<u64>) -> Option<Vec<u8>> {
    None
}
