//! Passes each call to the recorded place.
//!
//! A process may start before `store init`. It then asks the database on every call, until a place is recorded. If it
//! has a blob to write first, it records the database itself. So no two processes use different places.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;

use super::in_database::DatabaseBlobs;
use super::place::Place;
use crate::postgres::back_end::Postgres;
use crate::postgres::schema::StoreRow;
use crate::{BlobInfo, Blobs, Error, Result};

impl Postgres {
    async fn blobs(&self) -> Result<Arc<dyn Blobs>> {
        if let Some(blobs) = self.blobs.get() {
            return Ok(blobs.clone());
        }
        let row = StoreRow::read(&self.database).await?;
        // With no place there are no blobs, and the empty table gives the right answers.
        let Some(place) = Place::of(&row)? else { return Ok(Arc::new(DatabaseBlobs(self.database.clone()))) };
        let opened = self.blobs.get_or_try_init(|| place.open(&self.database, &row.id, &self.settings)).await;
        // The fault is this process's, so it must not fail a job.
        opened.cloned().map_err(|error| Error::Unavailable(error.to_string()))
    }
}

#[async_trait]
impl Blobs for Postgres {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        if !self.blobs.initialized() {
            Place::Database.record_if_first(&self.database).await?;
        }
        self.blobs().await?.put(name, bytes).await
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        self.blobs().await?.get(name).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        self.blobs().await?.get_range(name, range).await
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.blobs().await?.delete(name).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<BlobInfo>> {
        self.blobs().await?.list(prefix).await
    }
}
