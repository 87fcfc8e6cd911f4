//! Writing a job's outputs to files on this machine.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use taskbag_protocol::{Content, FileKey, Job, JobHandle, State, Target};
use taskbag_sandbox::is_extension;
use tokio::io::AsyncReadExt;
use tokio::sync::mpsc;

use crate::error::{Context, Error, Result, fail};
use crate::files::local_paths::LocalPaths;
use crate::files::output_folder::OutputFolder;
use crate::files::overwrite::OverwriteCheck;
use crate::files::staged_file::{StagedFile, cannot_write};

/// One output, and where it goes.
struct Download<'a> {
    key: &'a FileKey,
    content: &'a Content,
    path: PathBuf,
    may_replace: bool,
}

impl LocalPaths {
    /// Writes every output of a finished job, and returns their paths. No file is replaced until all are downloaded.
    pub(crate) async fn download(&self, handle: &JobHandle, job: &Job, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut overwrites = self.check_against_inputs();
        let mut downloads = self.plan(job, folder, &mut overwrites)?;
        let stale = self.stale_companions(job, &downloads, &overwrites);
        // Companions go first, so that whoever sees a new main file finds them ready.
        downloads.sort_by_key(|download| download.key.companion.is_none());
        let mut staged = Vec::new();
        for download in &downloads {
            if download.would_replace_unnamed_file() {
                if !has_content(handle, download.content, &download.path).await? {
                    return Err(download.overwrite_error());
                }
            } else {
                staged.push((download, fetch(handle, download.content, &download.path).await?));
            }
        }
        // A file may have appeared during a long download.
        for (download, _) in &staged {
            if download.would_replace_unnamed_file() {
                return Err(download.overwrite_error());
            }
        }
        let folders = self.download_folders(handle, job, folder, &mut overwrites).await?;
        for path in stale {
            std::fs::remove_file(&path)
                .with_context(|| format!("cannot delete {}, which is out of date", path.display()))?;
        }
        staged.into_iter().try_for_each(|(_, file)| file.commit())?;
        Ok(downloads.into_iter().rev().map(|download| download.path).chain(folders).collect())
    }

    /// The companions of files about to be replaced that the job did not write anew. They would describe the old file.
    fn stale_companions(&self, job: &Job, downloads: &[Download], overwrites: &OverwriteCheck) -> Vec<PathBuf> {
        let is_written = |key: &FileKey| downloads.iter().any(|download| download.key == key);
        let replaces_main = |key: &FileKey| {
            let main = FileKey::new(&key.option, None);
            downloads.iter().any(|download| *download.key == main && download.may_replace && download.path.is_file())
        };
        let mut stale = Vec::new();
        for key in
            job.spec.outputs.iter().map(|output| &output.key).filter(|key| !is_written(key) && replaces_main(key))
        {
            let (Some(path), Some(extension)) = (self.outputs.get(key), &key.companion) else { continue };
            // The extension comes from the store, so it must not be able to choose a folder.
            if !is_extension(extension) {
                continue;
            }
            // Where case does not matter in names, both spellings have the same canonical path.
            for path in [path.clone(), path.with_extension(extension.to_ascii_uppercase())] {
                let Ok(target) = path.canonicalize() else { continue };
                let is_new = stale.iter().all(|(_, other)| *other != target);
                if is_new && target.is_file() && overwrites.check_unprotected(key, &target).is_ok() {
                    stale.push((path, target));
                }
            }
        }
        stale.into_iter().map(|(path, _)| path).collect()
    }

    /// A folder that the user did not name goes into `parent`, and replaces no file that has other bytes.
    async fn download_folders(
        &self,
        handle: &JobHandle,
        job: &Job,
        parent: &Path,
        overwrites: &mut OverwriteCheck,
    ) -> Result<Vec<PathBuf>> {
        let mut written = Vec::new();
        for key in job.spec.output_folders().map(|folder| &folder.key).filter(|_| job.state == State::Done) {
            let listing = handle.output_folder(job, &key.option).await?;
            let path = match self.output_folders.get(&key.option) {
                Some(path) => path.clone(),
                None => {
                    let path = parent.join(plain_name(job, key)?);
                    for (file, content) in listing.iter() {
                        let download = Download { key, content, path: path.join(file), may_replace: false };
                        if download.would_replace_unnamed_file()
                            && !has_content(handle, content, &download.path).await?
                        {
                            return Err(download.overwrite_error());
                        }
                    }
                    path
                }
            };
            let root = overwrites.add_output_folder(key, &path)?;
            let planned = OutputFolder::plan(&key.to_string(), &root, &listing, overwrites)?;
            planned.write(handle.folder().reader(listing.concatenated()).stream(0..u64::MAX).boxed()).await?;
            written.push(path);
        }
        Ok(written)
    }

    /// Checks for overwrites again, since the files and the destinations may have changed since the submission.
    fn plan<'a>(&self, job: &'a Job, folder: &Path, overwrites: &mut OverwriteCheck) -> Result<Vec<Download<'a>>> {
        let mut downloads = Vec::new();
        for output in &job.outputs {
            let Target::File(key) = &output.target else { continue };
            if self.is_beside_device(key) {
                continue;
            }
            let (path, may_replace) = match self.outputs.get(key) {
                Some(path) => (path.clone(), !self.unnamed.contains(key)),
                None => (folder.join(plain_name(job, key)?), false),
            };
            overwrites.add_output(key, &path)?;
            downloads.push(Download { key, content: &output.content, path, may_replace });
        }
        Ok(downloads)
    }
}

impl Download<'_> {
    fn would_replace_unnamed_file(&self) -> bool {
        !self.may_replace && self.path.symlink_metadata().is_ok()
    }

    fn overwrite_error(&self) -> Error {
        let (key, path) = (self.key, self.path.display());
        Error::Failed(format!(
            "{key} would replace {path}, which you did not name: move that file, or choose a path with --out"
        ))
    }
}

fn plain_name<'a>(job: &'a Job, key: &FileKey) -> Result<&'a str> {
    let name = job.spec.outputs.iter().find(|output| output.key == *key).map_or("", |output| &output.name);
    let is_plain = Path::new(name).file_name().is_some_and(|plain| plain == name) && !name.starts_with('.');
    if !is_plain {
        fail!("job {} names {key} {name:?}, which is not a plain file name: choose one with --out", job.id);
    }
    Ok(name)
}

/// Whether the file at `path` has exactly these bytes, as it does after an earlier download.
async fn has_content(handle: &JobHandle, content: &Content, path: &Path) -> Result<bool> {
    if !path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == content.size()) {
        return Ok(false);
    }
    let unreadable = || format!("cannot read {}", path.display());
    let mut file = tokio::fs::File::open(path).await.with_context(unreadable)?;
    let mut pieces = std::pin::pin!(handle.folder().reader(content.clone()).stream(0..u64::MAX));
    while let Some(piece) = pieces.try_next().await? {
        let mut found = vec![0; piece.len()];
        file.read_exact(&mut found).await.with_context(unreadable)?;
        if found != piece {
            return Ok(false);
        }
    }
    Ok(true)
}

async fn fetch(handle: &JobHandle, content: &Content, path: &Path) -> Result<StagedFile> {
    let staged = StagedFile::create(path)?;
    let (sender, mut fetched) = mpsc::channel::<Bytes>(2);
    // The thread gets only a handle, so that a failure or Ctrl-C discards the file before the process ends.
    let mut file = staged.file().try_clone().with_context(|| cannot_write(path))?;
    let writing = tokio::task::spawn_blocking(move || {
        while let Some(piece) = fetched.blocking_recv() {
            file.write_all(&piece)?;
            start_flushing(&file);
        }
        std::io::Result::Ok(())
    });
    let mut pieces = std::pin::pin!(handle.folder().reader(content.clone()).stream(0..u64::MAX));
    while let Some(piece) = pieces.try_next().await? {
        if sender.send(piece).await.is_err() {
            break;
        }
    }
    drop(sender);
    writing.await?.with_context(|| cannot_write(path))?;
    Ok(staged)
}

/// Advises the system to start writing to disk now, so that the sync at the end has little to wait for.
fn start_flushing(_file: &File) {
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(_file, 0, None, rustix::fs::Advice::DontNeed).ok();
}
