//! Blobs as the rows of a table.

use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use tokio_postgres::Row;

use crate::blobs::clip;
use crate::postgres::database::{Database, SYNCED, bytes_of};
use crate::wrappers::limits::AFTER_NAMES;
use crate::{BlobInfo, Blobs, Error, MAX_BLOB_BYTES, Result};

pub(super) struct DatabaseBlobs(pub Arc<Database>);

#[async_trait]
impl Blobs for DatabaseBlobs {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        let sql = format!(
            "INSERT INTO $schema.blobs VALUES ($1, now(), $2)
             ON CONFLICT (name) DO UPDATE SET modified = now(), bytes = excluded.bytes RETURNING {SYNCED}"
        );
        self.0.bulk_query(&sql, &[&name, &&bytes[..]]).await.map(drop)
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        self.get_range(name, 0..u64::MAX).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        let Range { start, end } = clip(range, MAX_BLOB_BYTES as u64);
        let sql = "SELECT substring(bytes FROM $2 + 1 FOR $3) AS bytes FROM $schema.blobs WHERE name = $1";
        let rows = self.0.bulk_query(sql, &[&name, &(start as i32), &((end - start) as i32)]).await?;
        rows.first().map(|row| bytes_of(row, "bytes")).ok_or_else(|| Error::no_blob(name))
    }

    async fn delete(&self, name: &str) -> Result<()> {
        self.0.bulk_query("DELETE FROM $schema.blobs WHERE name = $1", &[&name]).await.map(drop)
    }

    async fn list(&self, prefix: &str) -> Result<Vec<BlobInfo>> {
        let sql = "SELECT name, length(bytes) AS size, modified FROM $schema.blobs WHERE name >= $1 AND name < $2 ORDER BY name";
        let to_info = |row: &Row| BlobInfo {
            name: row.get("name"),
            size: row.get::<_, i32>("size").unsigned_abs().into(),
            modified: row.get("modified"),
        };
        Ok(self.0.bulk_query(sql, &[&prefix, &format!("{prefix}{AFTER_NAMES}")]).await?.iter().map(to_info).collect())
    }
}
