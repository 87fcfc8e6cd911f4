use std::ops::Range;

use async_trait::async_trait;
use bytes::Bytes;

use super::back_end::Local;
use super::blob_files::BlobFiles;
use super::free_space;
use crate::{BlobInfo, Blobs, Error, Result};

#[async_trait]
impl Blobs for Local {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        if free_space::check(&self.root, bytes.len()).is_err() {
            // The temporary files of killed writers may be what filled the disk.
            self.files.run(name, |files, _| files.remove_abandoned()).await?;
            free_space::check(&self.root, bytes.len())?;
        }
        self.files.run(name, move |files, name| files.write(name, &bytes)).await
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        self.get_range(name, 0..u64::MAX).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        if let Some(bytes) = self.files.read_quickly(name, range.clone()) {
            return Ok(bytes);
        }
        let found = self.files.run(name, |files, name| files.read(name, range)).await?;
        found.ok_or_else(|| Error::no_blob(name))
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.files.run(name, BlobFiles::delete).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<BlobInfo>> {
        self.files.run(prefix, BlobFiles::list).await
    }
}
