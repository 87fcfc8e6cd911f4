//! Compiled code and inspections, kept on this machine's own disk.
//!
//! An entry is its content followed by a checksum. The cache only saves time: whatever cannot be read is made again,
//! and whatever cannot be written is left out.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};
use taskbag_system::fs::{create_private_folder, is_private, persist, touch};

const CHECKSUM_BYTES: usize = size_of::<u32>();
/// Ends the name of every file here, half-written ones too. Nothing else in the folder is counted or removed.
const SUFFIX: &str = ".taskbag-cache";

/// A number of cache entries and their size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct CacheUsage {
    /// How many entries.
    pub files: u64,
    /// Their total size.
    pub bytes: u64,
}

/// The cache's folder, or none to cache nothing.
pub(crate) struct DiskCache(pub Option<PathBuf>);

impl DiskCache {
    /// Returns what was written under `key`, if it is intact.
    pub fn read(&self, key: &str) -> Option<Vec<u8>> {
        let path = entry_path(self.0.as_ref()?, key);
        let mut file = File::open(&path).ok()?;
        // It may hold machine code, which runs unchecked.
        if !is_private(&file.metadata().ok()?) {
            tracing::warn!("the cache file {} is ignored, since another user can write to it", path.display());
            return None;
        }
        let mut content = Vec::new();
        file.read_to_end(&mut content).ok()?;
        let stored = content.split_off(content.len().saturating_sub(CHECKSUM_BYTES));
        if stored != checksum(key, &content) {
            tracing::warn!("the cache file {} is damaged, and will be made again", path.display());
            return None;
        }
        // Pruning goes by last use. A read-only cache serves as well without.
        touch(&path).ok();
        Some(content)
    }

    /// Makes the entry appear whole or not at all.
    pub fn write(&self, key: &str, content: &[u8]) {
        if let Some(folder) = &self.0
            && let Err(error) = write_entry(folder, key, content)
        {
            tracing::warn!("could not write to the cache in {}: {error}", folder.display());
        }
    }

    /// Counts the entries that were not used for `age`, and removes them if `remove` is set.
    pub fn sweep(&self, age: Duration, remove: bool) -> io::Result<CacheUsage> {
        let mut usage = CacheUsage::default();
        let Some(folder) = self.0.as_ref().filter(|folder| folder.exists()) else { return Ok(usage) };
        for entry in fs::read_dir(folder)? {
            match sweep_entry(&entry?.path(), age, remove) {
                Ok(Some(bytes)) => usage = CacheUsage { files: usage.files + 1, bytes: usage.bytes + bytes },
                // Another process may rename or remove an entry meanwhile.
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        Ok(usage)
    }
}

fn sweep_entry(path: &Path, age: Duration, remove: bool) -> io::Result<Option<u64>> {
    let metadata = fs::metadata(path)?;
    if !path.to_string_lossy().ends_with(SUFFIX) || metadata.modified()?.elapsed().unwrap_or_default() < age {
        return Ok(None);
    }
    if remove {
        fs::remove_file(path)?;
    }
    Ok(Some(metadata.len()))
}

fn write_entry(folder: &Path, key: &str, content: &[u8]) -> io::Result<()> {
    create_private_folder(folder)?;
    let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(folder)?;
    file.write_all(content)?;
    file.write_all(&checksum(key, content))?;
    persist(file.into_temp_path(), &entry_path(folder, key))
}

fn entry_path(folder: &Path, key: &str) -> PathBuf {
    folder.join(hex::encode(Sha256::digest(key)) + SUFFIX)
}

/// Covers the key too, so that an entry under the wrong name counts as damaged.
fn checksum(key: &str, content: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key.as_bytes());
    hasher.update(content);
    hasher.finalize().to_le_bytes()
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::SystemTime;

    use super::*;

    const DAY: Duration = Duration::from_secs(24 * 60 * 60);

    #[test]
    fn any_damage_makes_an_entry_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache(Some(folder.path().into()));
        cache.write("key", b"content");
        assert_eq!(cache.read("key").unwrap(), b"content");
        let path = entry_path(folder.path(), "key");
        let intact = fs::read(&path).unwrap();
        for place in 0..intact.len() {
            let mut flipped = intact.clone();
            flipped[place] ^= 1;
            for damaged in [&flipped, &intact[..place]] {
                fs::write(&path, damaged).unwrap();
                assert_eq!(cache.read("key"), None);
            }
        }
    }

    #[test]
    fn an_entry_that_others_can_write_is_ignored_and_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache(Some(folder.path().into()));
        cache.write("key", b"content");
        fs::set_permissions(entry_path(folder.path(), "key"), fs::Permissions::from_mode(0o666)).unwrap();
        assert_eq!(cache.read("key"), None);
        cache.write("key", b"content");
        assert_eq!(cache.read("key").unwrap(), b"content");
    }

    #[test]
    fn pruning_spares_entries_in_use_and_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let cache = DiskCache(Some(folder.path().into()));
        cache.write("idle", b"1234");
        cache.write("used", b"1234");
        fs::write(folder.path().join("notes.txt"), "mine").unwrap();
        for entry in fs::read_dir(folder.path()).unwrap() {
            File::open(entry.unwrap().path()).unwrap().set_modified(SystemTime::now() - 2 * DAY).unwrap();
        }
        cache.read("used").unwrap();

        assert_eq!(cache.sweep(Duration::ZERO, false).unwrap(), CacheUsage { files: 2, bytes: 16 });
        assert_eq!(cache.sweep(DAY, true).unwrap(), CacheUsage { files: 1, bytes: 8 });
        assert!(cache.read("idle").is_none() && cache.read("used").is_some());
        assert!(folder.path().join("notes.txt").exists());
    }
}
