//! Storing and deleting the blobs that hold content.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use taskbag_storage::{BlobInfo, Blobs, Error as StoreError, Store};

use super::checksum::BlobEncoder;
use super::parts::{Content, PART_BYTES, Part};
use crate::id::PartId;
use crate::{Error, Result};

/// How many parts are uploaded or downloaded concurrently.
pub(super) const PARALLEL_PARTS: usize = 4;
const PARALLEL_DELETIONS: usize = 16;

/// The blobs under one prefix, each named by a hash of its bytes. Two attempts at a task therefore write either the
/// same bytes or different names, and neither can overwrite what the other committed.
#[derive(Clone)]
pub struct Folder {
    pub(super) blobs: Arc<dyn Blobs>,
    path: Arc<str>,
}

impl Folder {
    pub(crate) fn new(store: &Store, path: String) -> Self {
        Self { blobs: store.blobs.clone(), path: path.into() }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Stores `bytes` in blobs, even if they are small enough to be inline.
    pub async fn put(&self, bytes: Bytes) -> Result<Content> {
        let starts = (0..bytes.len()).step_by(PART_BYTES);
        let pieces: Vec<_> = starts.map(|start| Ok(bytes.slice(start..bytes.len().min(start + PART_BYTES)))).collect();
        self.put_all(stream::iter(pieces)).await
    }

    /// Stores each piece, of at most [`PART_BYTES`], as one blob. Several are hashed and uploaded in parallel.
    pub async fn put_all<E: From<Error>>(
        &self,
        pieces: impl futures::Stream<Item = Result<Bytes, E>>,
    ) -> Result<Content, E> {
        let parts = pieces.map_ok(|piece| {
            let folder = self.clone();
            let upload = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(async move {
                let mut part = BlobEncoder::default();
                part.push(&piece);
                drop(piece);
                folder.put_part(part).await
            }));
            async { Ok(upload.await.map_err(|cause| Error::from(StoreError::Unavailable(cause.to_string())))??) }
        });
        parts.try_buffered(PARALLEL_PARTS).try_collect().await.map(Content)
    }

    pub(super) async fn put_part(&self, part: BlobEncoder) -> Result<Part> {
        let size = part.plain_size();
        let (id, sealed) = part.finish();
        self.blobs.put(&self.blob_name(id), sealed).await?;
        Ok(Part::Stored(id, size as u32))
    }

    /// Deletes every blob in the folder and its subfolders, except those that `kept` refers to.
    pub async fn clear_except(&self, kept: &[&Content]) -> Result<()> {
        let mut unneeded = self.blobs.list(&format!("{}/", self.path)).await?;
        self.retain_unneeded(&mut unneeded, kept);
        let deletions = stream::iter(unneeded).map(|blob| async move { self.blobs.delete(&blob.name).await });
        Ok(deletions.buffer_unordered(PARALLEL_DELETIONS).try_collect().await?)
    }

    /// Keeps only the `blobs` that are in this folder and that `kept` does not refer to.
    pub(crate) fn retain_unneeded(&self, blobs: &mut Vec<BlobInfo>, kept: &[&Content]) {
        let kept: BTreeSet<_> =
            kept.iter().flat_map(|content| content.stored_parts()).map(|id| self.blob_name(id)).collect();
        let inside = format!("{}/", self.path);
        blobs.retain(|blob| blob.name.starts_with(&inside) && !kept.contains(&blob.name));
    }

    pub(super) fn blob_name(&self, id: PartId) -> String {
        format!("{}/{id}", self.path)
    }
}
