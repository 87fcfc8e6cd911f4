//! Writing a job's outputs to files on this machine.

use std::io::Write;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use futures::TryStreamExt;
use taskbag_protocol::{FileKey, check_path};
use taskbag_sandbox::is_extension;
use taskbag_system::fs::{check_name, start_flushing};
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc;

use super::local_paths::LocalPaths;
use super::output_folder::{FileBytes, OutputFolder};
use super::overwrite::OverwriteCheck;
use super::staged_file::{StagedFile, cannot_write};
use crate::error::{Context, Error, Result, fail};
use crate::transfer::outputs::JobOutput;

const FLUSH_BYTES: u64 = 4 << 20;

/// Starts reading the bytes of an output.
pub(crate) type ReadOutput<'a> = dyn Fn(&JobOutput) -> FileBytes + Sync + 'a;

/// One output file, and where it goes.
struct Download<'a> {
    key: FileKey,
    output: &'a JobOutput,
    size: u64,
    path: PathBuf,
    may_replace: bool,
}

impl LocalPaths {
    /// Writes every output of a finished job, and returns their paths. No file is replaced until all are downloaded.
    pub(crate) async fn download(
        &self,
        outputs: &[JobOutput],
        read: &ReadOutput<'_>,
        folder: &Path,
    ) -> Result<Vec<PathBuf>> {
        let mut overwrites = self.check_against_inputs();
        let mut downloads = self.plan(outputs, folder, &mut overwrites)?;
        let stale = self.stale_companions(outputs, &downloads, &overwrites);
        // Companions go first, so that whoever sees a new main file finds them ready.
        downloads.sort_by_key(|download| download.key.companion.is_none());
        let mut staged = Vec::new();
        for download in &downloads {
            let Download { key, output, size, path, .. } = download;
            if download.would_replace_unnamed_file() {
                check_existing_are_same(key, vec![(path.clone(), *size)], read(output)).await?;
            } else {
                staged.push((download, fetch(read(output), *size, path).await?));
            }
        }
        // A file may have appeared during a long download.
        for (download, _) in &staged {
            if download.would_replace_unnamed_file() {
                return Err(overwrite_error(&download.key, &download.path));
            }
        }
        let folders = self.download_folders(outputs, read, folder, &mut overwrites).await?;
        for path in stale {
            std::fs::remove_file(&path)
                .with_context(|| format!("cannot delete {}, which is out of date", path.display()))?;
        }
        staged.into_iter().try_for_each(|(_, file)| file.commit())?;
        Ok(downloads.into_iter().rev().map(|download| download.path).chain(folders).collect())
    }

    /// The companions of files about to be replaced that the job did not write anew. They would describe the old file.
    fn stale_companions(
        &self,
        outputs: &[JobOutput],
        downloads: &[Download],
        overwrites: &OverwriteCheck,
    ) -> Vec<PathBuf> {
        let replaces_main = |key: &FileKey| {
            let main = FileKey::new(&key.option, None);
            downloads.iter().any(|download| download.key == main && download.may_replace && download.path.is_file())
        };
        let mut stale = Vec::new();
        for key in outputs.iter().filter(|output| output.bytes.is_none()).map(JobOutput::key).filter(replaces_main) {
            let (Some(path), Some(extension)) = (self.outputs.get(&key), &key.companion) else { continue };
            // The extension comes from the store, so it must not be able to choose a folder.
            if !is_extension(extension) {
                continue;
            }
            // Where case does not matter in names, both spellings have the same canonical path.
            for path in [path.clone(), path.with_extension(extension.to_ascii_uppercase())] {
                let Ok(target) = path.canonicalize() else { continue };
                let is_new = stale.iter().all(|(_, other)| *other != target);
                if is_new && target.is_file() && overwrites.check_unprotected(&key, &target).is_ok() {
                    stale.push((path, target));
                }
            }
        }
        stale.into_iter().map(|(path, _)| path).collect()
    }

    /// A folder that the user did not name goes into `parent`, and replaces no file that has other bytes.
    async fn download_folders(
        &self,
        outputs: &[JobOutput],
        read: &ReadOutput<'_>,
        parent: &Path,
        overwrites: &mut OverwriteCheck,
    ) -> Result<Vec<PathBuf>> {
        let mut written = Vec::new();
        for output in outputs {
            let (Some(files), key) = (&output.files, output.key()) else { continue };
            // The paths come from elsewhere, and decide where this process writes.
            files.iter().try_for_each(|file| check_path(&file.path)).map_err(Error::Failed)?;
            let path = match self.output_folders.get(&key.option) {
                Some(path) => path.clone(),
                None => {
                    let path = parent.join(plain_name(output)?);
                    let files = files.iter().map(|file| (path.join(&file.path), file.bytes)).collect();
                    check_existing_are_same(&key, files, read(output)).await?;
                    path
                }
            };
            let root = overwrites.add_output_folder(&key, &path)?;
            OutputFolder::plan(&key.to_string(), &root, files, overwrites)?.write(read(output)).await?;
            written.push(path);
        }
        Ok(written)
    }

    /// Checks for overwrites again, since the files and the destinations may have changed since the submission.
    fn plan<'a>(
        &self,
        outputs: &'a [JobOutput],
        folder: &Path,
        overwrites: &mut OverwriteCheck,
    ) -> Result<Vec<Download<'a>>> {
        let mut downloads = Vec::new();
        for output in outputs.iter().filter(|output| output.files.is_none()) {
            let key = output.key();
            let Some(size) = output.bytes.filter(|_| !self.is_beside_device(&key)) else { continue };
            let (path, may_replace) = match self.outputs.get(&key) {
                Some(path) => (path.clone(), !self.unnamed.contains(&key)),
                None => (folder.join(plain_name(output)?), false),
            };
            overwrites.add_output(&key, &path)?;
            downloads.push(Download { key, output, size, path, may_replace });
        }
        Ok(downloads)
    }
}

impl Download<'_> {
    fn would_replace_unnamed_file(&self) -> bool {
        !self.may_replace && self.path.symlink_metadata().is_ok()
    }
}

fn overwrite_error(key: &FileKey, path: &Path) -> Error {
    let path = path.display();
    Error::Failed(format!(
        "{key} would replace {path}, which you did not name: move that file, or choose a path with --out"
    ))
}

fn plain_name(output: &JobOutput) -> Result<&str> {
    let name = output.name.as_str();
    let is_plain = Path::new(name).file_name().is_some_and(|plain| plain == name) && !name.starts_with('.');
    if !is_plain || check_name(name).is_err() {
        fail!("the job names {} {name:?}, which is not a plain file name: choose one with --out", output.key());
    }
    Ok(name)
}

/// Fails if one of `files`, each a path and a size, exists with other bytes than its part of `bytes`. After an earlier
/// download they are the same.
async fn check_existing_are_same(key: &FileKey, mut files: Vec<(PathBuf, u64)>, mut bytes: FileBytes) -> Result<()> {
    while files.pop_if(|(path, _)| path.symlink_metadata().is_err()).is_some() {}
    let mut piece = Bytes::new();
    for (path, mut left) in files {
        let unreadable = || format!("cannot read {}", path.display());
        let mut existing = None;
        if path.symlink_metadata().is_ok() {
            if !path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == left) {
                return Err(overwrite_error(key, &path));
            }
            existing = Some(tokio::fs::File::open(&path).await.with_context(unreadable)?);
        }
        while left > 0 {
            if piece.is_empty() {
                piece = bytes.try_next().await?.ok_or_else(|| changed_error(&path))?;
            }
            let expected = piece.split_to(left.min(piece.len() as u64) as usize);
            left -= expected.len() as u64;
            let Some(existing) = &mut existing else { continue };
            let mut found = vec![0; expected.len()];
            existing.read_exact(&mut found).await.with_context(unreadable)?;
            if found != expected {
                return Err(overwrite_error(key, &path));
            }
        }
    }
    Ok(())
}

async fn fetch(mut bytes: FileBytes, size: u64, path: &Path) -> Result<StagedFile> {
    let staged = StagedFile::create(path)?;
    let (sender, mut fetched) = mpsc::channel::<Bytes>(2);
    // The thread gets only a handle, so that a failure or Ctrl-C discards the file before the process ends.
    let mut file = staged.file().try_clone().with_context(|| cannot_write(path))?;
    let writing = tokio::task::spawn_blocking(move || {
        let (mut written, mut flushed) = (0, 0);
        while let Some(piece) = fetched.blocking_recv() {
            file.write_all(&piece)?;
            written += piece.len() as u64;
            if written - flushed >= FLUSH_BYTES {
                start_flushing(&file);
                flushed = written;
            }
        }
        std::io::Result::Ok(written)
    });
    while let Some(piece) = bytes.try_next().await? {
        if sender.send(piece).await.is_err() {
            break;
        }
    }
    drop(sender);
    if writing.await?.with_context(|| cannot_write(path))? != size {
        return Err(changed_error(path));
    }
    Ok(staged)
}

fn changed_error(path: &Path) -> Error {
    Error::Failed(format!("the output for {} changed during its download", path.display()))
}
