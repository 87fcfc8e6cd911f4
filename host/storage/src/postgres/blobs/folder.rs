//! A folder that every machine has mounted at the same path. It needs no locks, so a network file system will do.

use std::path::{Path, PathBuf};
use std::time::Duration;

use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use walkdir::{DirEntry, WalkDir};

pub(super) const ADVICE: &str = "check that the folder is mounted on this machine, and that this user may write to it";
/// Far longer than a write takes, and than the machines' clocks differ.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3600);

pub(super) fn connect(root: &Path) -> Result<Box<dyn ObjectStore>, String> {
    let files = LocalFileSystem::new_with_prefix(root).map_err(|error| error.to_string())?;
    Ok(Box::new(files.with_fsync(true).with_automatic_cleanup(true)))
}

/// Removes the temporary files of writers that were killed. The library names them `NAME#NUMBER`, and never lists them.
pub(super) async fn remove_abandoned(root: PathBuf) {
    let remove = move || {
        for entry in WalkDir::new(root).min_depth(1).into_iter().flatten().filter(is_abandoned) {
            // Another process may have removed it, and one that stays does no harm.
            std::fs::remove_file(entry.path()).ok();
        }
    };
    tokio::task::spawn_blocking(remove).await.ok();
}

fn is_abandoned(entry: &DirEntry) -> bool {
    let number = entry.file_name().to_str().and_then(|name| name.split_once('#')?.1.parse::<u64>().ok());
    let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    number.is_some() && age().is_some_and(|age| age > ABANDONED_AFTER)
}
