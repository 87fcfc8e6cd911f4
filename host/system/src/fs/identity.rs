//! Which file a path leads to, and whether it has changed.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// Equal for all spellings of a path, and for all links to a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileId {
    device: u64,
    number: u64,
}

impl FileId {
    #[cfg(unix)]
    pub fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|metadata| Self { device: metadata.dev(), number: metadata.ino() })
    }

    #[cfg(windows)]
    pub fn of(path: &Path) -> Option<Self> {
        let file = winapi_util::file::information(winapi_util::Handle::from_path_any(path).ok()?).ok()?;
        Some(Self { device: file.volume_serial_number(), number: file.file_index() })
    }
}

/// Differs after a write to a regular file. On Unix that holds even if the modification time is put back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileVersion {
    pub size: u64,
    modified: Option<SystemTime>,
    marks: ChangeMarks,
}

impl FileVersion {
    /// Returns `None` for anything but a regular file, such as a pipe.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(Metadata::is_file)?;
        Some(Self { size: metadata.len(), modified: metadata.modified().ok(), marks: change_marks(&metadata) })
    }
}

/// The inode, and when its status changed.
#[cfg(unix)]
type ChangeMarks = (u64, i64, i64);
/// When the file was created.
#[cfg(windows)]
type ChangeMarks = Option<SystemTime>;

#[cfg(unix)]
fn change_marks(metadata: &Metadata) -> ChangeMarks {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(windows)]
fn change_marks(metadata: &Metadata) -> ChangeMarks {
    metadata.created().ok()
}

/// Whether `path` is something like `/dev/null`, `NUL` or a pipe, which is written to and never replaced.
#[cfg(unix)]
pub fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

#[cfg(windows)]
pub fn is_device(path: &Path) -> bool {
    matches!(super::names::prefix(&std::path::absolute(path).unwrap_or_default()), Some(std::path::Prefix::DeviceNS(_)))
}
