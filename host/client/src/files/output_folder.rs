//! Writing the files of an output folder on this machine, none outside the folder. Each appears whole or not at
//! all, even after a power cut.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::mem;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use futures::TryStreamExt;
use futures::stream::BoxStream;
use taskbag_system::fs::{NameCheck, sync_files};
use taskbag_system::process::max_open_files;
use tokio::runtime::Handle;

use super::overwrite::OverwriteCheck;
use super::staged_file::{StagedFile, cannot_write, check_replaceable, delete_abandoned_files};
use crate::error::{Context, Result, fail};
use crate::transfer::upload::FileEntry;

/// Files are synced to the disk in groups, since a sync takes as long as writing fifty small files.
const MAX_GROUP_FILES: u64 = 1_000;
/// A group needs disk space beside the files that it will replace.
const MAX_GROUP_BYTES: u64 = 64 << 20;

/// The bytes of a file, or of a folder's files one after another.
pub(crate) type FileBytes = BoxStream<'static, Result<Bytes>>;

/// A folder whose files have all been checked, and can now be written.
pub(crate) struct OutputFolder {
    /// The folder and those in it, each after its parent.
    folders: BTreeSet<PathBuf>,
    /// Each file's path and size.
    files: Vec<(PathBuf, u64)>,
}

impl OutputFolder {
    /// Checks that every file can be written below `root`, a canonical path, without following a link or replacing
    /// anything that `overwrites` protects.
    pub fn plan(label: &str, root: &Path, files: &[FileEntry], overwrites: &OverwriteCheck) -> Result<Self> {
        let mut planned = Self { folders: [root.into()].into(), files: Vec::new() };
        let mut names = NameCheck::default();
        for FileEntry { path, bytes } in files {
            if let Err(why) = names.add(path) {
                fail!("cannot write into {}: {why}; rename the file, or fetch the output on Linux", root.display());
            }
            let path = root.join(path);
            overwrites.check_unprotected(label, &path)?;
            for folder in path.ancestors().skip(1) {
                if !planned.folders.insert(folder.into()) {
                    break;
                }
                if folder.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()) {
                    fail!("{}: {} is a link or a file, so move it away", cannot_write(&path), folder.display());
                }
            }
            if let Ok(existing) = path.symlink_metadata() {
                if !existing.is_file() {
                    fail!("{}: a link, a folder or a device has that name, so move it away", cannot_write(&path));
                }
                check_replaceable(&path, &existing.permissions())?;
            }
            planned.files.push((path, *bytes));
        }
        Ok(planned)
    }

    pub async fn write(self, bytes: FileBytes) -> Result<()> {
        let source = BlockingReader { runtime: Handle::current(), bytes, piece: Bytes::new() };
        tokio::task::spawn_blocking(move || self.write_from(source)).await?
    }

    fn write_from(self, mut source: BlockingReader) -> Result<()> {
        for folder in &self.folders {
            fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
            delete_abandoned_files(folder);
        }
        // The files of a group are all open at once.
        let max_files = max_open_files().map_or(MAX_GROUP_FILES, |it| MAX_GROUP_FILES.min(it / 4));
        let (mut group, mut group_bytes) = (Vec::new(), 0);
        for (path, size) in &self.files {
            let staged = StagedFile::create_at(path, path.clone())?;
            source.copy_next(*size, staged.file()).with_context(|| cannot_write(path))?;
            group.push((path.as_path(), staged));
            group_bytes += size;
            if group.len() as u64 >= max_files || group_bytes >= MAX_GROUP_BYTES {
                commit_group(mem::take(&mut group))?;
                group_bytes = 0;
            }
        }
        commit_group(group)
    }
}

/// No file gets its name until the bytes of all are on the disk.
fn commit_group(group: Vec<(&Path, StagedFile)>) -> Result<()> {
    let Some((first, _)) = group.first() else { return Ok(()) };
    sync_files(group.iter().map(|(_, staged)| staged.file())).with_context(|| cannot_write(first))?;
    group.into_iter().try_for_each(|(_, staged)| staged.commit_unsynced())
}

/// Lets one thread write thousands of files, without a round trip to the runtime for each.
struct BlockingReader {
    runtime: Handle,
    bytes: FileBytes,
    piece: Bytes,
}

impl BlockingReader {
    fn copy_next(&mut self, mut size: u64, mut file: &File) -> Result<()> {
        while size > 0 {
            if self.piece.is_empty() {
                let Some(piece) = self.runtime.block_on(self.bytes.try_next())? else { fail!("its bytes end early") };
                self.piece = piece;
            }
            let count = size.min(self.piece.len() as u64);
            file.write_all(&self.piece.split_to(count as usize))?;
            size -= count;
        }
        Ok(())
    }
}
