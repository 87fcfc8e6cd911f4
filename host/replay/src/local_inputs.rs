//! Reading a job's input files in place, so that a sample reads only the bytes that its tasks ask for.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use taskbag_client::{InPlaceInputs, Prepared, Request, Resolved, StoreClient};
use taskbag_protocol::{Content, Folder, PART_BYTES, seal_range};
use taskbag_storage::{Error, Result, Store};
use taskbag_system::fs::read_exact_at;

use crate::scratch::{ReadSource, scratch_store};

/// Prepares a job in a scratch view of the client's store, without copying its input files.
///
/// Also returns a client of that view, which is the only place where the job's inputs and code can be read.
pub async fn prepare_in_scratch(
    client: &StoreClient,
    plugin: &Resolved,
    request: Request,
) -> anyhow::Result<(StoreClient, Prepared)> {
    let inputs = LocalInputs::over(client.pool.store().clone());
    let pool = client.pool.with_store(scratch_store(inputs.clone()));
    let scratch = StoreClient { pool, ..client.clone() };
    let job = scratch.prepare_with(plugin, request, Some(&*inputs)).await?;
    Ok((scratch, job))
}

/// Serves parts of local files as if they were blobs, and passes every other read on to a store.
struct LocalInputs {
    store: Store,
    /// By blob name.
    parts: Mutex<HashMap<String, FilePart>>,
}

#[derive(Clone)]
struct FilePart {
    file: Arc<File>,
    start: u64,
    size: usize,
}

impl LocalInputs {
    fn over(store: Store) -> Arc<Self> {
        Arc::new(Self { store, parts: Mutex::default() })
    }
}

impl InPlaceInputs for LocalInputs {
    fn add_file(&self, folder: &Folder, file: File) -> io::Result<Content> {
        let file_size = file.metadata()?.len();
        let file = Arc::new(file);
        let mut parts = self.parts.lock();
        let mut contents = Vec::new();
        for start in (0..file_size).step_by(PART_BYTES) {
            let size = (file_size - start).min(PART_BYTES as u64) as usize;
            let (name, content) = folder.reserve(parts.len() as u128, size);
            parts.insert(name, FilePart { file: file.clone(), start, size });
            contents.push(content);
        }
        Ok(contents.into_iter().collect())
    }
}

#[async_trait]
impl ReadSource for LocalInputs {
    async fn row(&self, partition: &str, key: &str) -> Result<Option<Bytes>> {
        self.store.row(partition, key).await
    }

    async fn blob(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        let part = self.parts.lock().get(name).cloned();
        let Some(FilePart { file, start, size }) = part else { return self.store.blob(name, range).await };
        // Readers expect a blob's blocks to end in checksums, so those are added as the file is read.
        let read =
            move || seal_range(size, range, |buffer, offset| read_exact_at(&file, buffer, start + offset as u64));
        let blocks = tokio::task::spawn_blocking(read).await.unwrap_or_else(|cause| Err(cause.into()));
        blocks.map_err(|cause| Error::Refused(format!("an input file changed, or cannot be read: {cause}")))
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use taskbag_protocol::{Env, Pool};

    use super::*;

    #[tokio::test]
    async fn any_range_of_a_local_file_reads_back_until_the_file_shrinks() {
        let whole: Vec<_> = (0..PART_BYTES + 40_000).map(|index| (index % 251) as u8).collect();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&whole).unwrap();
        let inputs = LocalInputs::over(Store::in_memory());
        let folder = Pool::new(scratch_store(inputs.clone()), Env::system()).folder("f");
        let reader = folder.reader(inputs.add_file(&folder, file.try_clone().unwrap()).unwrap());
        for (offset, length) in [(0, 1), (16_383, 2), (PART_BYTES - 5, 20_000), (whole.len() - 3, 100)] {
            let expected = &whole[offset..(offset + length).min(whole.len())];
            assert_eq!(reader.read(offset as u64, length).await.unwrap(), expected);
        }
        file.set_len(100).unwrap();
        assert!(reader.read(0, 1000).await.unwrap_err().to_string().contains("an input file changed"));
    }
}
