use async_trait::async_trait;
use azure_storage_blobs::prelude::BA512Range;
use bytes::Bytes;

use super::client::Azure;
use super::failure::{Failure, execute};
use crate::wrappers::limits::BLOB;
use crate::{PageBlobs, Result};

#[async_trait]
impl PageBlobs for Azure {
    async fn create(&self, name: &str, size: u64) -> Result<()> {
        BLOB.check(name)?;
        Ok(execute(self.container.blob_client(name).put_page_blob(size.into())).await.map(drop)?)
    }

    async fn write(&self, name: &str, offset: u64, bytes: Bytes) -> Result<()> {
        BLOB.check(name)?;
        let range = BA512Range::new(offset, (offset + bytes.len() as u64).saturating_sub(1)).map_err(Failure::from)?;
        Ok(execute(self.container.blob_client(name).put_page(range, bytes)).await.map(drop)?)
    }
}
