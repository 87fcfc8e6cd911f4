//! The writer chooses each ETag. So a write that is repeated after a lost reply recognises its own row, and succeeds.

use async_trait::async_trait;
use bytes::Bytes;

use super::back_end::Postgres;
use super::database::{SYNCED, Value, bytes_of};
use crate::id::random_id;
use crate::wrappers::limits::AFTER_NAMES;
use crate::{Condition, ETag, Error, Page, Result, Row, Table};

const PAGE_ROWS: usize = 256;

const UPSERT: &str = "INSERT INTO $schema.records AS existing VALUES ($1, $2, $3, $4) \
    ON CONFLICT (part, key) DO UPDATE SET etag = $3, value = $4";
const UPDATE: &str = "UPDATE $schema.records SET etag = $3, value = $4 WHERE part = $1 AND key = $2";

#[async_trait]
impl Table for Postgres {
    async fn get(&self, partition: &str, key: &str) -> Result<Option<Row>> {
        let sql = "SELECT key, etag, value FROM $schema.records WHERE part = $1 AND key = $2";
        Ok(self.database.query(sql, &[&partition, &key]).await?.first().map(to_row))
    }

    async fn put(&self, partition: &str, key: &str, value: Bytes, condition: Condition) -> Result<ETag> {
        let (etag, value) = (random_id(), &value[..]);
        let mut values: Vec<&dyn Value> = vec![&partition, &key, &etag, &value];
        let sql = match &condition {
            Condition::Always => format!("{UPSERT} RETURNING {SYNCED}"),
            Condition::Absent => format!("{UPSERT} WHERE existing.etag = $3 RETURNING {SYNCED}"),
            Condition::Matches(ETag(expected)) => {
                values.push(expected);
                format!("{UPDATE} AND etag IN ($3, $5) RETURNING {SYNCED}")
            }
        };
        let written = self.database.query(&sql, &values).await?;
        if written.is_empty() { Err(Error::Conflict) } else { Ok(ETag(etag)) }
    }

    async fn delete(&self, partition: &str, key: &str, etag: Option<&ETag>) -> Result<()> {
        let delete = "DELETE FROM $schema.records WHERE part = $1 AND key = $2";
        let Some(ETag(expected)) = etag else {
            return self.database.query(&format!("{delete} RETURNING {SYNCED}"), &[&partition, &key]).await.map(drop);
        };
        let sql = format!("{delete} AND etag = $3 RETURNING {SYNCED}");
        let deleted = self.database.query(&sql, &[&partition, &key, expected]).await?;
        if deleted.is_empty() && self.get(partition, key).await?.is_some() { Err(Error::Conflict) } else { Ok(()) }
    }

    async fn scan_page(&self, partition: &str, prefix: &str, next: Option<&str>) -> Result<Page> {
        let sql = "SELECT key, etag, value FROM $schema.records WHERE part = $1 AND key >= $2 AND key < $3 ORDER BY key LIMIT $4";
        let (first, end) = (next.unwrap_or(prefix), format!("{prefix}{AFTER_NAMES}"));
        let found = self.database.query(sql, &[&partition, &first, &end, &(PAGE_ROWS as i64 + 1)]).await?;
        Ok(Page {
            rows: found.iter().take(PAGE_ROWS).map(to_row).collect(),
            next: found.get(PAGE_ROWS).map(|row| row.get("key")),
        })
    }

    async fn delete_prefix(&self, partition: &str, prefix: &str) -> Result<()> {
        let sql = format!(
            "WITH deleted AS (DELETE FROM $schema.records WHERE part = $1 AND key >= $2 AND key < $3) SELECT {SYNCED}"
        );
        self.database.bulk_query(&sql, &[&partition, &prefix, &format!("{prefix}{AFTER_NAMES}")]).await.map(drop)
    }

    async fn partitions(&self) -> Result<Vec<String>> {
        let rows = self.database.bulk_query("SELECT DISTINCT part FROM $schema.records ORDER BY part", &[]).await?;
        Ok(rows.iter().map(|row| row.get("part")).collect())
    }
}

fn to_row(row: &tokio_postgres::Row) -> Row {
    Row { key: row.get("key"), etag: ETag(row.get("etag")), value: bytes_of(row, "value") }
}
