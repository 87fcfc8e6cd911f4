//! A folder that stores nothing. Uploading a file into it only computes the content that names the file's bytes.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use taskbag_protocol::{Folder, Pool};
use taskbag_storage::{BlobInfo, Blobs, Error, Result, Store};

struct DiscardedBlobs;

pub(super) fn discarding_folder(pool: &Pool) -> Folder {
    pool.with_store(Store { blobs: Arc::new(DiscardedBlobs), ..pool.store().clone() }).folder("")
}

#[async_trait]
impl Blobs for DiscardedBlobs {
    async fn put(&self, _: &str, _: Bytes) -> Result<()> {
        Ok(())
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        Err(Error::NotFound(name.into()))
    }

    async fn get_range(&self, name: &str, _: Range<u64>) -> Result<Bytes> {
        self.get(name).await
    }

    async fn delete(&self, _: &str) -> Result<()> {
        Ok(())
    }

    async fn list(&self, _: &str) -> Result<Vec<BlobInfo>> {
        Ok(Vec::new())
    }
}
