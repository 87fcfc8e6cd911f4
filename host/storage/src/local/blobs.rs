//! Blobs as files in one flat folder, with `.` for each `/`, so that a write creates and syncs no further folders.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use tempfile::NamedTempFile;

use super::{Local, blocking, io_failure, room};
use crate::blobs::clip;
use crate::{BlobInfo, Blobs, Error, Result};

const BLOBS: &str = "blobs";
const UNFINISHED: &str = "tmp";
/// Far longer than a writer takes between creating its file and locking it.
const TIME_TO_LOCK: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub(super) struct BlobFiles {
    root: Arc<Path>,
}

impl BlobFiles {
    pub fn open(root: &Path) -> io::Result<Self> {
        if !root.join(BLOBS).is_dir() {
            fs::create_dir(root.join(BLOBS))?;
            File::open(root)?.sync_all()?;
        }
        fs::create_dir_all(root.join(UNFINISHED))?;
        let files = Self { root: root.into() };
        files.sweep()?;
        Ok(files)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(BLOBS).join(name.replace('/', "."))
    }

    /// Removes what killed writers left behind.
    fn sweep(&self) -> io::Result<()> {
        for entry in fs::read_dir(self.root.join(UNFINISHED))? {
            if_present(remove_if_abandoned(&entry?.path()))?;
        }
        Ok(())
    }

    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(self.root.join(UNFINISHED))?;
        file.as_file().lock()?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(self.path(name))?;
        File::open(self.root.join(BLOBS))?.sync_all()
    }

    fn read(&self, name: &str, range: Range<u64>) -> io::Result<Bytes> {
        let mut file = File::open(self.path(name))?;
        let Range { start, end } = clip(range, file.metadata()?.len());
        let mut bytes = Vec::with_capacity((end - start) as usize);
        file.seek(SeekFrom::Start(start))?;
        file.take(end - start).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    fn list(&self, prefix: &str) -> io::Result<Vec<BlobInfo>> {
        let mut blobs = Vec::new();
        for entry in fs::read_dir(self.root.join(BLOBS))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().replace('.', "/");
            // Hidden files are a file manager's, not ours.
            if name.starts_with(prefix)
                && !name.starts_with('/')
                && let Some(metadata) = if_present(entry.metadata())?
            {
                blobs.push(BlobInfo { name, size: metadata.len(), modified: metadata.modified()? });
            }
        }
        blobs.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(blobs)
    }

    /// Runs `work` on the blob or prefix `name`, off the async threads.
    async fn run<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Self, &str) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (files, name) = (self.clone(), name.to_owned());
        blocking(move || work(&files, &name).map_err(|error| io_failure(&files.root, error))).await
    }
}

/// A live writer holds its file's lock from before the first byte.
fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let was_locked = metadata.len() > 0 || metadata.modified()?.elapsed().is_ok_and(|age| age > TIME_TO_LOCK);
    if was_locked && file.try_lock().is_ok() { fs::remove_file(path) } else { Ok(()) }
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

#[async_trait]
impl Blobs for Local {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        if room::check(&self.root, bytes.len()).is_err() {
            // What killed writers left may be what filled the disk.
            self.files.run(name, |files, _| files.sweep()).await?;
            room::check(&self.root, bytes.len())?;
        }
        self.files.run(name, move |files, name| files.write(name, &bytes)).await
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        self.get_range(name, 0..u64::MAX).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        let found = self.files.run(name, |files, name| if_present(files.read(name, range))).await?;
        found.ok_or_else(|| Error::no_blob(name))
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.files.run(name, |files, name| if_present(fs::remove_file(files.path(name))).map(drop)).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<BlobInfo>> {
        self.files.run(prefix, BlobFiles::list).await
    }
}
