//! A scratch view of a store, which keeps every write in memory.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use async_trait::async_trait;
use bytes::Bytes;
use taskbag_client::{Prepared, Request, Resolved, StoreClient, with_in_place_inputs};
use taskbag_protocol::Pool;
use taskbag_storage::{BlobInfo, Blobs, Condition, ETag, Error, Page, Result, Row, Store, Table};

/// Limits what a rerun may write, and separately what it may record for a replay file.
pub(crate) const MAX_BUFFERED_BYTES: usize = 2 << 30;

/// The range that means a whole blob, whatever its size. Replay files store it.
const WHOLE_BLOB: Range<u64> = 0..u64::MAX;

/// The read-only data underneath a scratch view.
#[async_trait]
pub(crate) trait ReadSource: Send + Sync {
    async fn row(&self, partition: &str, key: &str) -> Result<Option<Bytes>>;

    async fn blob(&self, name: &str, range: Range<u64>) -> Result<Bytes>;
}

#[async_trait]
impl ReadSource for Store {
    async fn row(&self, partition: &str, key: &str) -> Result<Option<Bytes>> {
        Ok(self.table.get(partition, key).await?.map(|row| row.value))
    }

    async fn blob(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        if range == WHOLE_BLOB { self.blobs.get(name).await } else { self.blobs.get_range(name, range).await }
    }
}

/// Returns a view of `pool` whose writes stay in the view's own memory. It cannot list or delete.
pub fn scratch_pool(pool: &Pool) -> Pool {
    pool.with_store(scratch_store(Arc::new(pool.store().clone())))
}

/// Prepares a job in a scratch view of the client's store, without copying its large input files.
///
/// Also returns a client of that view, which is the only place where the job's inputs and code can be read.
pub async fn prepare_in_scratch(
    client: &StoreClient,
    plugin: &Resolved,
    request: Request,
) -> anyhow::Result<(StoreClient, Prepared)> {
    let scratch = StoreClient { pool: scratch_pool(&client.pool), ..client.clone() };
    let job = scratch.prepare_sample(plugin, request).await?;
    Ok((scratch, job))
}

/// Returns a store that reads its own writes first, and `source` otherwise. Only its own links lead to local files.
pub(crate) fn scratch_store(source: Arc<dyn ReadSource>) -> Store {
    let written = with_in_place_inputs(Store::in_memory());
    let scratch = Arc::new(Scratch { source, written: written.clone(), written_bytes: AtomicUsize::new(0) });
    Store { blobs: scratch.clone(), table: scratch, ..written }
}

struct Scratch {
    source: Arc<dyn ReadSource>,
    written: Store,
    written_bytes: AtomicUsize,
}

fn unsupported<T>() -> Result<T> {
    Err(Error::Refused("a rerun can neither list nor delete what is in the store".into()))
}

#[async_trait]
impl Blobs for Scratch {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        if self.written_bytes.fetch_add(bytes.len(), Relaxed) + bytes.len() > MAX_BUFFERED_BYTES {
            return Err(Error::Refused(format!("a rerun may write {} GiB", MAX_BUFFERED_BYTES >> 30)));
        }
        self.written.blobs.put(name, bytes).await
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        self.get_range(name, WHOLE_BLOB).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        match self.written.blob(name, range.clone()).await {
            Err(Error::NotFound(_)) => self.source.blob(name, range).await,
            written => written,
        }
    }

    async fn delete(&self, _: &str) -> Result<()> {
        unsupported()
    }

    async fn list(&self, _: &str) -> Result<Vec<BlobInfo>> {
        unsupported()
    }
}

#[async_trait]
impl Table for Scratch {
    async fn get(&self, partition: &str, key: &str) -> Result<Option<Row>> {
        if let Some(row) = self.written.table.get(partition, key).await? {
            return Ok(Some(row));
        }
        let value = self.source.row(partition, key).await?;
        Ok(value.map(|value| Row { key: key.into(), value, etag: ETag(String::new()) }))
    }

    async fn put(&self, partition: &str, key: &str, value: Bytes, condition: Condition) -> Result<ETag> {
        // A row that came from the source has an empty ETag, and does not exist in `written` yet.
        let is_first_write = matches!(&condition, Condition::Matches(etag) if etag.0.is_empty());
        let condition = if is_first_write { Condition::Absent } else { condition };
        self.written.table.put(partition, key, value, condition).await
    }

    async fn delete(&self, _: &str, _: &str, _: Option<&ETag>) -> Result<()> {
        unsupported()
    }

    async fn scan_page(&self, _: &str, _: &str, _: Option<&str>) -> Result<Page> {
        unsupported()
    }

    async fn delete_prefix(&self, _: &str, _: &str) -> Result<()> {
        unsupported()
    }

    async fn partitions(&self) -> Result<Vec<String>> {
        unsupported()
    }
}
