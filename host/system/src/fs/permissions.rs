//! Who may use a file.
//!
//! On Windows a file inherits the access list of its folder, which is private below the user's profile. Nothing here
//! reads or changes those lists.

use std::fs::{DirBuilder, File, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::SystemTime;

#[cfg(unix)]
const OWNER_ONLY: u32 = 0o700;

/// Creates the folder and its missing parents, for this user alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    builder.mode(OWNER_ONLY);
    builder.recursive(true).create(path)
}

#[cfg(unix)]
pub fn make_private(folder: &Path) -> io::Result<()> {
    std::fs::set_permissions(folder, std::fs::Permissions::from_mode(OWNER_ONLY))
}

#[cfg(windows)]
pub fn make_private(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// Whether only this user or root can have written the file.
#[cfg(unix)]
pub fn is_private(file: &Metadata) -> bool {
    const WRITABLE_BY_OTHERS: u32 = 0o022;
    [0, rustix::process::geteuid().as_raw()].contains(&file.uid()) && file.mode() & WRITABLE_BY_OTHERS == 0
}

#[cfg(windows)]
pub fn is_private(_file: &Metadata) -> bool {
    true
}

/// Whether this user may write to an existing file or folder.
#[cfg(unix)]
pub fn may_write(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// A file that another program holds, as a spreadsheet does, counts as not writable.
#[cfg(windows)]
pub fn may_write(path: &Path) -> bool {
    open_for_writing(path).is_ok()
}

/// Sets a file's modification time to now.
pub fn touch(path: &Path) -> io::Result<()> {
    File::options().write(true).open(path)?.set_modified(SystemTime::now())
}

/// Opens a file or a folder.
#[cfg(windows)]
pub(super) fn open_for_writing(path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Storage::FileSystem::{FILE_APPEND_DATA, FILE_FLAG_BACKUP_SEMANTICS};

    // For a folder, the right to append is the right to add a folder to it.
    File::options().access_mode(FILE_APPEND_DATA).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)
}
