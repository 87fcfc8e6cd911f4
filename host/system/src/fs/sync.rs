//! Getting what was written onto the disk.

use std::fs::File;
use std::io;
use std::path::Path;

/// Makes the names in `folder` survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    let folder = File::open(folder)?;
    #[cfg(windows)]
    let folder = super::permissions::open_for_writing(folder)?;
    folder.sync_all()
}

/// Syncs many files. Linux syncs a whole file system in about the time of one file.
#[cfg(target_os = "linux")]
pub fn sync_files<'a>(files: impl IntoIterator<Item = &'a File>) -> io::Result<()> {
    let mut synced_devices = std::collections::BTreeSet::new();
    for file in files {
        if synced_devices.insert(std::os::unix::fs::MetadataExt::dev(&file.metadata()?)) {
            rustix::fs::syncfs(file)?;
        }
    }
    Ok(())
}

/// `File::sync_data` also empties the drive's own cache, which is slow, so only the last file gets it.
#[cfg(target_os = "macos")]
pub fn sync_files<'a>(files: impl IntoIterator<Item = &'a File>) -> io::Result<()> {
    let mut last = None;
    for file in files {
        rustix::fs::fsync(file)?;
        last = Some(file);
    }
    last.map_or(Ok(()), File::sync_data)
}

#[cfg(windows)]
pub fn sync_files<'a>(files: impl IntoIterator<Item = &'a File>) -> io::Result<()> {
    files.into_iter().try_for_each(File::sync_data)
}

/// Advises Linux to start writing to disk now, so that the sync at the end has little to wait for.
pub fn start_flushing(_file: &File) {
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(_file, 0, None, rustix::fs::Advice::DontNeed).ok();
}
