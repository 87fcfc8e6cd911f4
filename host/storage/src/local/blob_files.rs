//! Blobs as files in one flat folder, with `.` for each `/`, so that a write creates and syncs no further folders.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use taskbag_system::fs::{mark_in_use, persist, read_if_cached, remove_unless_in_use, sync_folder};
use tempfile::NamedTempFile;

use super::error::{blocking, io_failure};
use crate::blobs::clip;
use crate::{BlobInfo, Result};

const BLOBS: &str = "blobs";
const UNFINISHED: &str = "tmp";
/// Far longer than a writer takes between creating its file and locking it.
const TIME_TO_LOCK: Duration = Duration::from_secs(600);
/// Copying this much from memory holds up an async thread for well under a millisecond.
const MAX_QUICK_READ_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub(super) struct BlobFiles {
    root: Arc<Path>,
}

impl BlobFiles {
    pub fn open(root: &Path) -> io::Result<Self> {
        if !root.join(BLOBS).is_dir() {
            fs::create_dir(root.join(BLOBS))?;
            sync_folder(root)?;
        }
        fs::create_dir_all(root.join(UNFINISHED))?;
        let files = Self { root: root.into() };
        files.remove_abandoned()?;
        Ok(files)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root.join(BLOBS).join(name.replace('/', "."))
    }

    /// Removes the temporary files of writers that were killed.
    pub fn remove_abandoned(&self) -> io::Result<()> {
        for entry in fs::read_dir(self.root.join(UNFINISHED))? {
            if_present(remove_if_abandoned(&entry?.path()))?;
        }
        Ok(())
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let (mut file, temporary) = NamedTempFile::new_in(self.root.join(UNFINISHED))?.into_parts();
        mark_in_use(&file)?;
        file.write_all(bytes)?;
        file.sync_data()?;
        persist(temporary, &self.path(name))?;
        sync_folder(&self.root.join(BLOBS))
    }

    pub fn read(&self, name: &str, range: Range<u64>) -> io::Result<Option<Bytes>> {
        let Some(mut file) = if_present(File::open(self.path(name)))? else { return Ok(None) };
        let Range { start, end } = clip(range, file.metadata()?.len());
        let mut bytes = Vec::with_capacity((end - start) as usize);
        file.seek(SeekFrom::Start(start))?;
        file.take(end - start).read_to_end(&mut bytes)?;
        Ok(Some(bytes.into()))
    }

    /// Reads a short range on the caller's thread if that cannot wait for the disk. Handing it to another thread would
    /// cost several times as much as the read.
    pub fn read_quickly(&self, name: &str, range: Range<u64>) -> Option<Bytes> {
        let is_short = range.end.saturating_sub(range.start) <= MAX_QUICK_READ_BYTES;
        is_short.then(|| read_if_cached(&self.path(name), range)).flatten().map(Bytes::from)
    }

    pub fn delete(&self, name: &str) -> io::Result<()> {
        if_present(fs::remove_file(self.path(name))).map(drop)
    }

    pub fn list(&self, prefix: &str) -> io::Result<Vec<BlobInfo>> {
        let mut blobs = Vec::new();
        for entry in fs::read_dir(self.root.join(BLOBS))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().replace('.', "/");
            // Hidden files belong to other programs, such as file managers.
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
    pub async fn run<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Self, &str) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (files, name) = (self.clone(), name.to_owned());
        blocking(move || work(&files, &name).map_err(|error| io_failure(&files.root, error))).await
    }
}

/// A live writer locks its file before it writes the first byte.
fn remove_if_abandoned(path: &Path) -> io::Result<()> {
    let metadata = path.metadata()?;
    let was_locked = metadata.len() > 0 || metadata.modified()?.elapsed().is_ok_and(|age| age > TIME_TO_LOCK);
    if was_locked { remove_unless_in_use(path) } else { Ok(()) }
}

fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
