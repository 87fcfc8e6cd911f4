//! Locks between the processes of one machine. The system releases them when their process dies.

use std::fs::File;
use std::io;
use std::path::Path;

/// The file that [`open_folder_lock`] makes on Windows, which cannot lock a folder itself.
pub const FOLDER_LOCK_FILE: &str = ".taskbag-lock";

/// Returns a file whose [lock](File::try_lock) stands for all of `folder`.
pub fn open_folder_lock(folder: &Path) -> io::Result<File> {
    if cfg!(windows) {
        File::options().write(true).create(true).truncate(false).open(folder.join(FOLDER_LOCK_FILE))
    } else {
        File::open(folder)
    }
}

/// Keeps [`remove_unless_in_use`] from removing the file until it is closed.
pub fn mark_in_use(file: &File) -> io::Result<()> {
    // On Windows it is enough that the file is open, and a lock would shut out readers once it has its final name.
    if cfg!(windows) { Ok(()) } else { file.lock() }
}

#[cfg(unix)]
pub fn remove_unless_in_use(path: &Path) -> io::Result<()> {
    // NFS locks only files that are open for writing.
    let file = File::options().write(true).open(path)?;
    if file.try_lock().is_ok() { std::fs::remove_file(path) } else { Ok(()) }
}

#[cfg(windows)]
pub fn remove_unless_in_use(path: &Path) -> io::Result<()> {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_DELETE_ON_CLOSE;

    // With no sharing, this fails if any process has the file open or is deleting it.
    File::options().read(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE).open(path).ok();
    Ok(())
}
