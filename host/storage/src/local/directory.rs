//! Checks and prepares the directory of a store.

use std::fs::{self, TryLockError};
use std::io;
use std::path::Path;

use taskbag_system::fs::{
    FOLDER_LOCK_FILE, create_private_folder, make_private, network_file_system, open_folder_lock, sync_folder,
};

use super::database;
use super::error::{io_failure, refused, unavailable};
use super::locking::{LOCKED_ADVICE, retry_while_locked};
use crate::Result;

/// What systems put in a directory that its user thinks of as empty.
const SYSTEM_FILES: [&str; 4] = ["lost+found", ".DS_Store", "desktop.ini", FOLDER_LOCK_FILE];

/// Checks that `root` is a store or can become one, creating it if need be, and runs `open` with the directory locked.
///
/// The lock makes processes that race to create the store take turns.
pub(super) fn open_exclusively<T>(root: &Path, open: impl Fn() -> Result<T>) -> Result<T> {
    let failure = |error| io_failure(root, error);
    if root.exists() && !root.is_dir() {
        return Err(refused(root, "it is a file, and a store is a directory"));
    }
    create_private_folder(root).map_err(failure)?;
    if let Some(kind) = network_file_system(root).map_err(failure)? {
        let why =
            "where locks cannot be trusted; use a local disk, or postgres://… or azure://NAME for several machines";
        return Err(refused(root, format!("it is on a network file system ({kind}), {why}")));
    }
    // The database is a store's first file. Looking for it last allows for another process creating the store now.
    if let Some(name) = first_user_file(root).map_err(failure)?
        && !has_database(root).map_err(failure)?
    {
        return Err(refused(root, format!("it holds other things, such as {name:?}; name a new or empty directory")));
    }
    let lock = open_folder_lock(root).map_err(failure)?;
    let opened = retry_while_locked(|| match lock.try_lock() {
        Ok(()) => {
            let opened = initialise_if_new(root).map_err(failure).and_then(|()| open());
            // Wine reports an error after it has unlocked, and closing the file unlocks it in any case.
            lock.unlock().ok();
            Some(opened)
        }
        Err(TryLockError::WouldBlock) => None,
        Err(TryLockError::Error(error)) => Some(Err(failure(error))),
    });
    opened.unwrap_or_else(|| Err(unavailable(root, LOCKED_ADVICE)))
}

fn has_database(root: &Path) -> io::Result<bool> {
    root.join(database::FILE).try_exists()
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
fn initialise_if_new(root: &Path) -> io::Result<()> {
    if has_database(root)? {
        return Ok(());
    }
    // A mounted volume may belong to someone else, who has then chosen who can use it.
    let unless_denied =
        |error: io::Error| if error.kind() == io::ErrorKind::PermissionDenied { Ok(()) } else { Err(error) };
    make_private(root).or_else(unless_denied)?;
    sync_folder(&root.join("..")).or_else(unless_denied)
}
