//! Copying blobs from one folder to another, so that the same content can be read there.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use taskbag_storage::Error as StoreError;
use tokio::sync::OnceCell;

use super::checksum::is_intact;
use super::folder::{Folder, PARALLEL_PARTS};
use super::parts::Content;
use crate::Result;
use crate::id::PartId;

/// Copies blobs into one folder, each once, however many small files share it.
pub(crate) struct BlobCopier {
    target: Folder,
    copies: Mutex<HashMap<PartId, Arc<OnceCell<()>>>>,
}

impl BlobCopier {
    pub fn new(target: Folder) -> Self {
        Self { target, copies: Mutex::default() }
    }

    /// Fails if a blob of `content` is missing from `source`, or is damaged.
    pub async fn copy(&self, source: &Folder, content: &Content) -> Result<()> {
        let ids: BTreeSet<_> = content.stored_parts().collect();
        let copies = stream::iter(ids).map(|id| async move {
            let copy = self.copies.lock().entry(id).or_default().clone();
            copy.get_or_try_init(|| self.copy_blob(source, id)).await.map(drop)
        });
        copies.buffer_unordered(PARALLEL_PARTS).try_collect().await
    }

    async fn copy_blob(&self, source: &Folder, id: PartId) -> Result<()> {
        let sealed = match source.blobs.get(&source.blob_name(id)).await {
            Err(StoreError::NotFound(_)) => return Err(source.damaged(id, "does not exist")),
            fetched => fetched?,
        };
        if !is_intact(&sealed) {
            return Err(source.damaged(id, "is damaged: its checksum does not match"));
        }
        Ok(self.target.blobs.put(&self.target.blob_name(id), sealed).await?)
    }
}
