//! Uploading local files as a data set, in parts, so that a broken or killed upload continues where it stopped.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use taskbag_protocol::{Digest, Env};
use taskbag_system::fs::FileVersion;
use tempfile::TempPath;
use tokio::task::spawn_blocking;

use super::connection::{Connection, json, retrying, send};
use crate::error::{Context, Error, Result, fail};
use crate::files::input_folder::InputFolder;
use crate::files::upload::{FileSet, changed_during_upload, file_name, folder_name};
use crate::transfer::upload::{FileEntry, NewUpload, UploadProgress, UploadedFiles};
use crate::types::data_set::DataStatus;
use crate::types::plugin::Resolved;

const PARALLEL_PARTS: usize = 4;

/// Local files, whose bytes are sent one after another.
pub(super) struct LocalFiles {
    /// The name of the folder that they are in, if the data set is one.
    folder: Option<String>,
    files: Vec<LocalFile>,
}

struct LocalFile {
    /// Its name, or its path in the folder.
    name: String,
    path: PathBuf,
    version: FileVersion,
    /// Where its bytes start among those of all the files.
    offset: u64,
    /// Set if `path` is a temporary copy, which is deleted with this.
    _copy: Option<TempPath>,
}

impl LocalFiles {
    /// An upload announces its size, so this blocks until a pipe has been copied to its end.
    pub fn of_file(FileSet { main, companions }: &FileSet) -> Result<Self> {
        let mut files = Self { folder: None, files: Vec::new() };
        for path in [main].into_iter().chain(companions.values()) {
            let unreadable = || format!("cannot read {}", path.display());
            let copy = (!path.is_file()).then(|| copy_to_temporary_file(File::open(path)?));
            let copy = copy.transpose().with_context(unreadable)?;
            files.push_whole(file_name(path)?, copy.as_deref().unwrap_or(path).into(), copy)?;
        }
        Ok(files)
    }

    pub fn of_folder(found: &InputFolder) -> Self {
        let mut files = Self { folder: Some(folder_name(&found.root)), files: Vec::new() };
        for file in &found.files {
            files.push(file.path.clone(), found.root.join(&file.path), file.version.clone(), None);
        }
        files
    }

    /// A component that was read from a file.
    pub fn of_component(resolved: &Resolved) -> Result<Self> {
        let mut files = Self { folder: None, files: Vec::new() };
        let copy = copy_to_temporary_file(&resolved.wasm[..])?;
        files.push_whole(resolved.component.label.clone(), copy.to_path_buf(), Some(copy))?;
        Ok(files)
    }

    fn push_whole(&mut self, name: String, path: PathBuf, copy: Option<TempPath>) -> Result<()> {
        let Some(version) = FileVersion::of(&path) else { fail!("{}", changed_during_upload(&path)) };
        self.push(name, path, version, copy);
        Ok(())
    }

    fn push(&mut self, name: String, path: PathBuf, version: FileVersion, _copy: Option<TempPath>) {
        self.files.push(LocalFile { name, path, version, offset: self.size(), _copy });
    }

    fn size(&self) -> u64 {
        self.files.last().map_or(0, |file| file.offset + file.version.size)
    }

    /// Stays the same for as long as the files do.
    pub fn fingerprint(&self) -> Digest {
        let files: Vec<_> = self.files.iter().map(|file| (&file.name, &file.version)).collect();
        Digest::of(format!("{:?}", (&self.folder, files)).as_bytes())
    }

    /// Fails if a file has changed, so that no part ever holds bytes of another version.
    fn read(&self, start: u64, size: u64) -> Result<Bytes> {
        let (end, mut bytes) = (start + size, Vec::with_capacity(size as usize));
        let first = self.files.partition_point(|file| file.offset + file.version.size <= start);
        for LocalFile { path, version, offset, .. } in self.files[first..].iter().take_while(|file| file.offset < end) {
            let read = File::open(path).and_then(|mut file| {
                file.seek(SeekFrom::Start(start.saturating_sub(*offset)))?;
                file.take(size - bytes.len() as u64).read_to_end(&mut bytes)
            });
            read.with_context(|| format!("cannot read {}", path.display()))?;
            check_unchanged(path, version)?;
        }
        Ok(bytes.into())
    }
}

fn check_unchanged(path: &Path, version: &FileVersion) -> Result<()> {
    if FileVersion::of(path).as_ref() != Some(version) {
        fail!("{}", changed_during_upload(path));
    }
    Ok(())
}

fn copy_to_temporary_file(mut source: impl Read) -> io::Result<TempPath> {
    let mut copy = tempfile::NamedTempFile::new()?;
    io::copy(&mut source, &mut copy)?;
    Ok(copy.into_temp_path())
}

impl Connection {
    /// Stores the files as the data set `name`, or else as a temporary one.
    pub(super) async fn upload(&self, files: Arc<LocalFiles>, name: Option<&str>) -> Result<DataStatus> {
        match self.upload_as(&format!("{:.32}", files.fingerprint()), &files, name).await {
            // Another command was sending the same files, and has finished first.
            Err(Error::NotFound(_)) => {
                self.upload_as(&format!("{:.32}", Digest(Env::system().random())), &files, name).await
            }
            outcome => outcome,
        }
    }

    async fn upload_as(&self, id: &str, files: &Arc<LocalFiles>, name: Option<&str>) -> Result<DataStatus> {
        let start = self.put(&["uploads", id]).json(&NewUpload { bytes: files.size() });
        let UploadProgress { part_bytes, received } = json(start).await?;
        let (part_bytes, received) = (part_bytes.max(1), HashSet::<u64>::from_iter(received));
        let missing = (0..files.size().div_ceil(part_bytes)).filter(|number| !received.contains(number));
        let sending = stream::iter(missing).map(|number| self.send_part(id, files.clone(), number, part_bytes));
        let sent = sending.buffer_unordered(PARALLEL_PARTS).try_collect().await;
        let outcome = async {
            sent.and_then(|()| files.files.iter().try_for_each(|file| check_unchanged(&file.path, &file.version)))?;
            let entries =
                files.files.iter().map(|file| FileEntry { path: file.name.clone(), bytes: file.version.size });
            let described =
                UploadedFiles { name: name.map(Into::into), folder: files.folder.clone(), files: entries.collect() };
            retrying(|| json(self.post(&["uploads", id, "finish"]).json(&described))).await
        };
        let outcome = outcome.await;
        if !matches!(outcome, Ok(_) | Err(Error::Unavailable(_) | Error::NotFound(_))) {
            // If this fails, the upload expires.
            self.delete(&["uploads", id]).await.ok();
        }
        outcome
    }

    async fn send_part(&self, id: &str, files: Arc<LocalFiles>, number: u64, part_bytes: u64) -> Result<()> {
        let start = number * part_bytes;
        let bytes = spawn_blocking(move || files.read(start, part_bytes.min(files.size() - start))).await??;
        let path = ["uploads", id, "parts", &number.to_string()];
        retrying(|| send(self.put(&path).body(bytes.clone()))).await.map(drop)
    }
}
