//! Checks and prepares the directory of a store.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

use super::database;
use super::error::{io_failure, refused, unavailable};
use super::locking::{LOCKED_ADVICE, retry_while_locked};
use super::network_mount::network_file_system;
use crate::Result;

const PRIVATE: u32 = 0o700;
/// What systems put in a directory that its user thinks of as empty.
const SYSTEM_FILES: [&str; 2] = ["lost+found", ".DS_Store"];

/// Checks that `root` is a store or can become one, creating it if need be, and runs `open` with the directory locked.
///
/// The lock makes processes that race to create the store take turns.
pub(super) fn open_exclusively<T>(root: &Path, open: impl Fn() -> Result<T>) -> Result<T> {
    let failure = |error| io_failure(root, error);
    if root.exists() && !root.is_dir() {
        return Err(refused(root, "it is a file, and a store is a directory"));
    }
    DirBuilder::new().recursive(true).mode(PRIVATE).create(root).map_err(failure)?;
    let directory = File::open(root).map_err(failure)?;
    if let Some(kind) = network_file_system(&directory).map_err(failure)? {
        let why =
            "where locks cannot be trusted; use a local disk, or postgres://… or azure://NAME for several machines";
        return Err(refused(root, format!("it is on a network file system ({kind}), {why}")));
    }
    let opened = retry_while_locked(|| match directory.try_lock() {
        Ok(()) => {
            let opened = prepare(root, &directory).and_then(|()| open());
            Some(directory.unlock().map_err(failure).and(opened))
        }
        Err(TryLockError::WouldBlock) => None,
        Err(TryLockError::Error(error)) => Some(Err(failure(error))),
    });
    opened.unwrap_or_else(|| Err(unavailable(root, LOCKED_ADVICE)))
}

/// Refuses a directory that holds something other than a store.
fn prepare(root: &Path, directory: &File) -> Result<()> {
    let failure = |error| io_failure(root, error);
    if !root.join(database::FILE).try_exists().map_err(failure)? {
        if let Some(name) = first_user_file(root).map_err(failure)? {
            return Err(refused(
                root,
                format!("it holds other things, such as {name:?}; name a new or empty directory"),
            ));
        }
        initialise(root, directory).map_err(failure)?;
    }
    Ok(())
}

fn first_user_file(root: &Path) -> io::Result<Option<String>> {
    for entry in fs::read_dir(root)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if !SYSTEM_FILES.contains(&name.as_str()) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

/// Makes an empty directory private, and syncs its entry in its parent.
fn initialise(root: &Path, directory: &File) -> io::Result<()> {
    // A mounted volume may belong to someone else, who has then chosen who can use it.
    let unless_denied =
        |error: io::Error| if error.kind() == io::ErrorKind::PermissionDenied { Ok(()) } else { Err(error) };
    directory.set_permissions(Permissions::from_mode(PRIVATE)).or_else(unless_denied)?;
    File::open(root.join("..")).and_then(|parent| parent.sync_all()).or_else(unless_denied)
}
