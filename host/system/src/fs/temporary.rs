//! Giving a finished file its name in one step.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::TempPath;

/// Renames a temporary file over `target`, or else deletes it.
///
/// Unlike [`TempPath::persist`], on Windows this can replace a file that is being read, and takes a long path.
pub fn persist(temporary: TempPath, target: &Path) -> io::Result<()> {
    let path = temporary.keep()?;
    fs::rename(&path, target).inspect_err(|_| drop(fs::remove_file(&path)))
}

/// A file that vanishes with its process, unless it is [linked](link_unnamed). Only Linux has them, on most file systems.
#[cfg(target_os = "linux")]
pub fn create_unnamed(folder: &Path) -> Option<File> {
    use rustix::fs::{Mode, OFlags};
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
    proc_path(&file).exists().then_some(file)
}

/// Fails if `name` exists.
#[cfg(target_os = "linux")]
pub fn link_unnamed(file: &File, name: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD};
    Ok(rustix::fs::linkat(CWD, proc_path(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(target_os = "linux")]
fn proc_path(file: &File) -> std::path::PathBuf {
    format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file)).into()
}

#[cfg(not(target_os = "linux"))]
pub fn create_unnamed(_folder: &Path) -> Option<File> {
    None
}

#[cfg(not(target_os = "linux"))]
pub fn link_unnamed(_file: &File, _name: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
