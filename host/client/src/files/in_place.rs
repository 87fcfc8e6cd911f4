//! Reading input files where they are, instead of copying them into the store.
//!
//! Such a file has one small blob, its *link*, which holds its path and version. Its parts are never stored: each is
//! named by the link's name and a number, and is read from the file when it is asked for.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use taskbag_protocol::{Content, Folder, PART_BYTES, record, seal_range};
use taskbag_storage::{BlobInfo, Blobs, Error, Result, Store};
use taskbag_system::fs::{FileVersion, read_exact_at};

/// A smaller file is cheap to copy.
const MIN_FILE_BYTES: u64 = PART_BYTES as u64;

/// How a job gets the files of this machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum InputMode {
    Copied,
    /// Large files are linked. Only a store that is [`with_in_place_inputs`] can read them.
    InPlace,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Link {
    path: String,
    version: FileVersion,
}

impl InputMode {
    /// Returns `None` for a file that is to be copied.
    pub(super) fn link_to(self, path: &Path) -> Option<Link> {
        if self == Self::Copied {
            return None;
        }
        let version = FileVersion::of(path).filter(|version| version.size >= MIN_FILE_BYTES)?;
        let link = Link { path: path.canonicalize().ok()?.to_str()?.into(), version };
        // The attempt to copy reports a file that cannot be opened.
        File::open(&link.path).is_ok().then_some(link)
    }
}

impl Link {
    /// Stores the link, and returns the content that stands for the file.
    pub async fn store(&self, folder: &Folder) -> taskbag_protocol::Result<Content> {
        folder.put_link(record::encode(self), self.version.size).await
    }

    /// Returns a range of a part as it would be stored, with checksums.
    fn read(&self, part: u32, range: Range<u64>) -> Result<Bytes> {
        let path = PathBuf::from(&self.path);
        let start = u64::from(part) * PART_BYTES as u64;
        let size = self.version.size.saturating_sub(start).min(PART_BYTES as u64) as usize;
        let read = File::open(&path)
            .and_then(|file| seal_range(size, range, |buffer, at| read_exact_at(&file, buffer, start + at as u64)));
        // Checked after the read, so that no byte of a later version gets through.
        let has_changed = FileVersion::of(&path).as_ref() != Some(&self.version);
        match read {
            Ok(blocks) if !has_changed => Ok(blocks),
            Err(cause) if !has_changed || cause.kind() != io::ErrorKind::UnexpectedEof => {
                Err(self.refusal(&format!("cannot be read ({cause})")))
            }
            _ => Err(self.refusal("has changed since the job started")),
        }
    }

    fn refusal(&self, fault: &str) -> Error {
        Error::Refused(format!(
            "the input {} {fault}: run the job again, with --keep if it needs a copy of its own",
            self.path
        ))
    }
}

/// Returns a view of `store` that reads the parts of linked files.
///
/// Whoever can write to `store` can then choose which of this user's files tasks read.
pub fn with_in_place_inputs(store: Store) -> Store {
    Store { blobs: Arc::new(InPlaceBlobs { stored: store.blobs.clone(), links: Mutex::default() }), ..store }
}

struct InPlaceBlobs {
    stored: Arc<dyn Blobs>,
    /// Those that have been read, by name. A link is named by its hash, so it never changes.
    links: Mutex<HashMap<String, Arc<Link>>>,
}

impl InPlaceBlobs {
    /// Reads from a file if `name` is that of a linked file's part, and otherwise passes on `stored`.
    async fn read(&self, name: &str, range: Range<u64>, stored: impl Future<Output = Result<Bytes>>) -> Result<Bytes> {
        let Some((link_name, part)) = Folder::link_of_part(name) else { return stored.await };
        let known = self.links.lock().get(link_name).cloned();
        let link = match known {
            Some(link) => link,
            None => match stored.await {
                Err(missing @ Error::NotFound(_)) => self.fetch_link(link_name).await?.ok_or(missing)?,
                stored => return stored,
            },
        };
        let reading = tokio::task::spawn_blocking(move || link.read(part, range));
        reading.await.map_err(|cause| Error::Unavailable(cause.to_string()))?
    }

    async fn fetch_link(&self, name: &str) -> Result<Option<Arc<Link>>> {
        let link: Arc<Link> = match self.stored.get(name).await {
            Err(Error::NotFound(_)) => return Ok(None),
            link => record::decode(&link?).map_err(|why| Error::Refused(format!("the blob {name}: {why}")))?,
        };
        self.links.lock().insert(name.to_owned(), link.clone());
        Ok(Some(link))
    }
}

#[async_trait]
impl Blobs for InPlaceBlobs {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        self.stored.put(name, bytes).await
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        self.read(name, 0..u64::MAX, self.stored.get(name)).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        self.read(name, range.clone(), self.stored.get_range(name, range)).await
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.stored.delete(name).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<BlobInfo>> {
        self.stored.list(prefix).await
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::SystemTime;

    use taskbag_protocol::{Env, Pool};

    use super::*;

    #[tokio::test]
    async fn any_range_of_a_linked_file_reads_back_until_the_file_changes() {
        let whole = Vec::from_iter(0..251).repeat(PART_BYTES / 251 + 200);
        let touch: fn(File, &Path) = |file, _| file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let shorten: fn(File, &Path) = |file, _| file.set_len(100).unwrap();
        let delete: fn(File, &Path) = |_, path| fs::remove_file(path).unwrap();
        for (change, fault) in [(touch, "has changed"), (shorten, "has changed"), (delete, "cannot be read")] {
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("large");
            fs::write(&path, &whole).unwrap();
            let folder = Pool::new(with_in_place_inputs(Store::in_memory()), Env::system()).folder("f");
            let reader = folder.reader(InputMode::InPlace.link_to(&path).unwrap().store(&folder).await.unwrap());
            for (offset, length) in [(0, 1), (16_383, 2), (PART_BYTES - 5, 20_000), (whole.len() - 3, 100)] {
                let expected = &whole[offset..(offset + length).min(whole.len())];
                assert_eq!(reader.read(offset as u64, length).await.unwrap(), expected);
            }
            change(File::options().write(true).open(&path).unwrap(), &path);
            let error = reader.read(0, 1000).await.unwrap_err();
            assert!(!error.is_transient() && error.to_string().contains(&format!("large {fault}")), "{error}");
        }
    }
}
