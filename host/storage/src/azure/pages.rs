use azure_storage_blobs::prelude::{BA512Range, ContainerClient};
use bytes::Bytes;

use super::Azure;
use super::failure::{Failure, ask};
use crate::limits::BLOB;
use crate::{Result, Settings};

/// Azure's page blobs, which only the storage benchmark uses. [`Blobs`](crate::Blobs) reads, lists and deletes them.
#[derive(Clone)]
pub struct PageBlobs(ContainerClient);

impl PageBlobs {
    /// The page blobs of the existing store at `location`, if it is in Azure.
    pub fn of(location: &str, settings: &Settings) -> Result<Option<Self>> {
        let connect = |name| Azure::connect(name, settings).map(|azure| Self(azure.container));
        location.strip_prefix("azure://").map(connect).transpose()
    }

    /// Makes a blob of zeros. `size` is a multiple of 512.
    pub async fn create(&self, name: &str, size: u64) -> Result<()> {
        BLOB.check(name)?;
        Ok(ask(self.0.blob_client(name).put_page_blob(size.into())).await.map(drop)?)
    }

    /// Overwrites at most 4 MiB. The offset and the length are multiples of 512.
    pub async fn write(&self, name: &str, offset: u64, bytes: Bytes) -> Result<()> {
        BLOB.check(name)?;
        let range = BA512Range::new(offset, (offset + bytes.len() as u64).saturating_sub(1)).map_err(Failure::from)?;
        Ok(ask(self.0.blob_client(name).put_page(range, bytes)).await.map(drop)?)
    }
}
