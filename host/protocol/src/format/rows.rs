//! Typed rows of any size: a value too large for a row goes to a blob, and the row points at it.

use std::str::FromStr;
use std::time::Duration;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use serde::Serialize;
use serde::de::DeserializeOwned;
use taskbag_storage::{Condition, ETag, Error as StoreError, Row};

use super::layout::{DATA_SETS, JOBS, PLUGINS, RECORDS_FOLDER, USERS};
use crate::{Content, Error, Folder, Pool, Result, record};

/// An upper bound on the bytes added by wrapping a value as inline content.
const WRAPPER_BYTES: usize = 32;
const PARALLEL_READS: usize = 8;

/// The rows of one partition.
pub(crate) struct Rows {
    pool: Pool,
    partition: String,
    /// Holds the values that are too large for a row.
    overflow: Folder,
    max_row_bytes: usize,
}

impl Pool {
    /// The rows of a partition that belongs to no job.
    pub(crate) fn rows(&self, partition: &str) -> Rows {
        Rows::new(self, partition.into(), self.folder(&format!("{RECORDS_FOLDER}/{partition}")))
    }
}

impl Rows {
    pub fn new(pool: &Pool, partition: String, overflow: Folder) -> Self {
        Self { pool: pool.clone(), partition, overflow, max_row_bytes: pool.store().properties.max_row }
    }

    /// Lowers the size above which a written value goes to a blob.
    pub fn with_max_row_bytes(self, bytes: usize) -> Self {
        Self { max_row_bytes: self.max_row_bytes.min(bytes), ..self }
    }

    pub async fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(self.get_with_etag(key).await?.map(|(value, _)| value))
    }

    pub async fn get_with_etag<T: DeserializeOwned>(&self, key: &str) -> Result<Option<(T, ETag)>> {
        let Some(row) = self.pool.store().table.get(&self.partition, key).await? else { return Ok(None) };
        Ok(Some((self.decode(&row).await?, row.etag)))
    }

    pub async fn decode<T: DeserializeOwned>(&self, row: &Row) -> Result<T> {
        let decoded = async {
            let content: Content = record::decode_row(&row.value)?;
            record::decode(&self.overflow.get(&content).await?)
        };
        decoded.await.map_err(|error| match error {
            Error::Damaged(why) => self.damaged(&row.key, &why),
            other => other,
        })
    }

    /// Like [`decode`](Self::decode), but logs a damaged row and returns None for it.
    pub async fn decode_or_skip<T: DeserializeOwned>(&self, row: &Row) -> Result<Option<T>> {
        match self.decode(row).await {
            // The row and its blob were deleted after the scan.
            Err(Error::Damaged(_)) if self.pool.store().table.get(&self.partition, &row.key).await?.is_none() => {
                Ok(None)
            }
            decoded => self.pool.skip_damaged(decoded),
        }
    }

    /// Parses the row's key. Logs the row and returns None if the key is invalid.
    pub fn parse_key<T: FromStr>(&self, row: &Row) -> Option<T> {
        let parsed = row.key.parse().map_err(|_| self.damaged(&row.key, "its key is not an id"));
        self.pool.skip_damaged(parsed).ok()?
    }

    fn damaged(&self, key: &str, why: &str) -> Error {
        let advice = match self.partition.as_str() {
            JOBS => format!("; `taskbag rm {key}` removes the job"),
            USERS => format!("; `taskbag user rm {key}` removes the user"),
            PLUGINS | DATA_SETS => "; `taskbag store repair` frees the name".into(),
            _ => String::new(),
        };
        Error::Damaged(format!("the row {}/{key} is damaged ({why}){advice}", self.partition))
    }

    /// The undecoded rows whose keys start with `prefix`.
    pub async fn scan_raw(&self, prefix: &str) -> Result<Vec<Row>> {
        Ok(self.pool.store().table.scan(&self.partition, prefix).await?)
    }

    /// The values whose keys start with `prefix`, each with the rest of its key. Fails if one is damaged.
    pub async fn scan<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<(String, T)>> {
        let decoded = stream::iter(self.scan_raw(prefix).await?)
            .map(|row| async move { self.decode(&row).await.map(|value| (row.key[prefix.len()..].into(), value)) });
        decoded.buffered(PARALLEL_READS).try_collect().await
    }

    /// Like [`scan`](Self::scan), but a damaged row is logged and has no value.
    pub async fn scan_skipping_damage<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<(String, Option<T>)>> {
        let decoded = stream::iter(self.scan_raw(prefix).await?).map(|row| async move {
            self.decode_or_skip(&row).await.map(|value| (row.key[prefix.len()..].into(), value))
        });
        decoded.buffered(PARALLEL_READS).try_collect().await
    }

    /// The values that can be read among those whose keys start with `prefix`.
    pub async fn readable_values<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<T>> {
        Ok(self.scan_skipping_damage(prefix).await?.into_iter().filter_map(|(_, value)| value).collect())
    }

    pub async fn put<T: Serialize>(&self, key: &str, value: &T) -> Result<()> {
        self.put_if(key, record::encode(value), Condition::Always).await.map(drop)
    }

    /// Whether the value fits in a row, without a blob.
    pub fn fits(&self, encoded: &[u8]) -> bool {
        encoded.len() + WRAPPER_BYTES <= self.max_row_bytes
    }

    /// Writes the row if `condition` holds, and returns whether it did. False can also mean that this write succeeded,
    /// its reply was lost, and the repeated request then conflicted with it.
    pub async fn put_if(&self, key: &str, encoded: Bytes, condition: Condition) -> Result<bool> {
        let store = self.pool.store();
        let content = if self.fits(&encoded) { Content::inline(encoded) } else { self.overflow.put(encoded).await? };
        match store.table.put(&self.partition, key, record::encode_row(&content), condition).await {
            Ok(_) => Ok(true),
            Err(StoreError::Conflict) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// Reads the row, passes it to `change`, and writes the result unless that is None. Returns the resulting value.
    ///
    /// `change` runs again after a conflict, and may then see its own earlier write.
    pub async fn update<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        mut change: impl FnMut(Option<&T>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let mut conflicts = 0;
        loop {
            let (current, etag) = self.get_with_etag::<T>(key).await?.unzip();
            let Some(changed) = change(current.as_ref())? else { return Ok(current) };
            let condition = etag.map_or(Condition::Absent, Condition::Matches);
            if self.put_if(key, record::encode(&changed), condition).await? {
                return Ok(Some(changed));
            }
            let back_off = Duration::from_millis(1 << conflicts.min(7));
            tokio::time::sleep(self.pool.env().jitter(back_off)).await;
            conflicts += 1;
        }
    }

    /// Does nothing if `etag` is given and the row has changed since.
    pub async fn delete(&self, key: &str, etag: Option<&ETag>) -> Result<()> {
        match self.pool.store().table.delete(&self.partition, key, etag).await {
            Err(StoreError::Conflict) => Ok(()),
            deleted => Ok(deleted?),
        }
    }

    pub async fn delete_prefix(&self, prefix: &str) -> Result<()> {
        Ok(self.pool.store().table.delete_prefix(&self.partition, prefix).await?)
    }
}
