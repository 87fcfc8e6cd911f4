//! Copies of the blobs that this process wrote last, so that reading them back costs no request.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;

use crate::blobs::clip;
use crate::{BlobInfo, Blobs, Result, Store};

impl Store {
    /// The same store, where [`Blobs::get_range`] reads from a temporary file of up to `capacity` bytes if it can.
    ///
    /// The cache does not see what other processes replace or delete. So a name must always stand for the same bytes.
    pub(crate) fn with_blob_cache(self, capacity: u64) -> Self {
        let ring = match tempfile::tempfile() {
            Ok(file) => Ring { file, capacity, end: 0, places: HashMap::new(), oldest_first: VecDeque::new() },
            Err(error) => {
                tracing::warn!("blobs are not cached, since there is no temporary file: {error}; set TMPDIR");
                return self;
            }
        };
        Self { blobs: Arc::new(CachedBlobs { blobs: self.blobs, ring: Arc::new(Mutex::new(ring)) }), ..self }
    }
}

struct CachedBlobs {
    blobs: Arc<dyn Blobs>,
    ring: Arc<Mutex<Ring>>,
}

impl CachedBlobs {
    /// The cache only saves time, so a fault of its file counts as a miss.
    async fn on_ring<T: Send + 'static>(
        &self,
        name: &str,
        action: impl FnOnce(&mut Ring, &str) -> io::Result<T> + Send + 'static,
    ) -> Option<T> {
        let (ring, name) = (self.ring.clone(), name.to_owned());
        let outcome = tokio::task::spawn_blocking(move || action(&mut ring.lock(), &name)).await.ok()?;
        outcome.inspect_err(|error| tracing::debug!("the blob cache failed: {error}")).ok()
    }
}

#[async_trait]
impl Blobs for CachedBlobs {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        self.blobs.put(name, bytes.clone()).await?;
        self.on_ring(name, move |ring, name| ring.insert(name, &bytes)).await;
        Ok(())
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        self.blobs.get(name).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        let wanted = range.clone();
        match self.on_ring(name, |ring, name| ring.read(name, wanted)).await.flatten() {
            Some(bytes) => Ok(bytes),
            None => self.blobs.get_range(name, range).await,
        }
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.on_ring(name, |ring, name| Ok(ring.places.remove(name))).await;
        self.blobs.delete(name).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<BlobInfo>> {
        self.blobs.list(prefix).await
    }
}

/// A file that is written from start to end, and then from the start again, over the oldest blobs.
///
/// A position counts the bytes of every pass, so its offset in the file is the remainder by `capacity`.
struct Ring {
    file: File,
    capacity: u64,
    end: u64,
    places: HashMap<String, Range<u64>>,
    /// Each write's name and first position. The blob may have been deleted or written again since.
    oldest_first: VecDeque<(String, u64)>,
}

impl Ring {
    fn insert(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.places.remove(name);
        let size = bytes.len() as u64;
        if size == 0 || size > self.capacity {
            return Ok(());
        }
        let fits_this_pass = self.end % self.capacity + size <= self.capacity;
        let start = if fits_this_pass { self.end } else { self.end.next_multiple_of(self.capacity) };
        self.end = start + size;
        self.forget_before(self.end.saturating_sub(self.capacity));
        self.file.seek(SeekFrom::Start(start % self.capacity))?;
        self.file.write_all(bytes)?;
        self.places.insert(name.into(), start..self.end);
        self.oldest_first.push_back((name.into(), start));
        Ok(())
    }

    fn forget_before(&mut self, position: u64) {
        while let Some((name, start)) = self.oldest_first.pop_front_if(|(_, start)| *start < position) {
            if self.places.get(&name).is_some_and(|place| place.start == start) {
                self.places.remove(&name);
            }
        }
    }

    fn read(&mut self, name: &str, range: Range<u64>) -> io::Result<Option<Bytes>> {
        let Some(place) = self.places.get(name) else { return Ok(None) };
        let range = clip(range, place.end - place.start);
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.file.seek(SeekFrom::Start(place.start % self.capacity + range.start))?;
        self.file.read_exact(&mut bytes)?;
        Ok(Some(bytes.into()))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Error;

    #[tokio::test]
    async fn only_the_blobs_written_last_are_read_without_a_request() {
        let (store, meter) = Store::in_memory().metered();
        let blobs = store.with_blob_cache(10).blobs;
        for name in ["aaaa", "bbbb", "cccc"] {
            blobs.put(name, name.into()).await.unwrap();
        }
        assert_eq!(blobs.get_range("bbbb", 1..3).await.unwrap(), "bb");
        assert_eq!(blobs.get_range("cccc", 1..99).await.unwrap(), "ccc");
        assert_eq!(meter.usage().blob_reads, 0);
        assert_eq!(blobs.get_range("aaaa", 0..4).await.unwrap(), "aaaa");
        assert_eq!(meter.usage().blob_reads, 1);

        blobs.delete("cccc").await.unwrap();
        assert!(matches!(blobs.get_range("cccc", 0..4).await, Err(Error::NotFound(_))));
    }

    #[tokio::test]
    async fn every_read_equals_the_stores_own_however_often_the_file_is_overwritten() {
        let store = Store::in_memory();
        let cached = store.clone().with_blob_cache(100).blobs;
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..2000 {
            let name = rng.random_range(0..6).to_string();
            if rng.random_bool(0.3) {
                let size = if rng.random_bool(0.9) { rng.random_range(0..40) } else { rng.random_range(90..110) };
                cached.put(&name, (0..size).map(|_| rng.random::<u8>()).collect()).await.unwrap();
            }
            let range = rng.random_range(0..30)..rng.random_range(0..120);
            assert_eq!(
                cached.get_range(&name, range.clone()).await.ok(),
                store.blobs.get_range(&name, range).await.ok()
            );
        }
    }
}
