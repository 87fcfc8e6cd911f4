use async_trait::async_trait;
use bytes::Bytes;
use rusqlite::{Connection, OptionalExtension};

use super::back_end::Local;
use super::database::Durability::Synced;
use super::free_space;
use crate::id::random_id;
use crate::wrappers::limits::AFTER_NAMES;
use crate::{Condition, ETag, Error, Page, Result, Row, Table};

const PAGE_ROWS: usize = 256;

#[async_trait]
impl Table for Local {
    async fn get(&self, partition: &str, key: &str) -> Result<Option<Row>> {
        let place = (partition.to_owned(), key.to_owned());
        let sql = "SELECT key, etag, value FROM records WHERE part = ? AND key = ?";
        self.database.read(move |db| db.prepare_cached(sql)?.query_row(place, to_row).optional().map(Ok)).await
    }

    async fn put(&self, partition: &str, key: &str, value: Bytes, condition: Condition) -> Result<ETag> {
        // An update hardly grows the store, and cancelling or removing a job needs one.
        if !matches!(condition, Condition::Matches(_)) {
            free_space::check(&self.root, value.len())?;
        }
        let (partition, key, etag) = (partition.to_owned(), key.to_owned(), random_id());
        let sql = "INSERT INTO records VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET etag = ?3, value = ?4";
        let put = move |db: &Connection| {
            if !condition.holds(current_etag(db, &partition, &key)?.as_ref()) {
                return Ok(Err(Error::Conflict));
            }
            db.prepare_cached(sql)?.execute((partition, key, &etag, &value[..]))?;
            Ok(Ok(ETag(etag)))
        };
        self.database.write(Synced, put).await
    }

    async fn delete(&self, partition: &str, key: &str, etag: Option<&ETag>) -> Result<()> {
        let (partition, key, expected) = (partition.to_owned(), key.to_owned(), etag.cloned());
        let delete = move |db: &Connection| {
            if current_etag(db, &partition, &key)?.zip(expected).is_some_and(|(found, expected)| found != expected) {
                return Ok(Err(Error::Conflict));
            }
            db.prepare_cached("DELETE FROM records WHERE part = ? AND key = ?")?.execute((partition, key))?;
            Ok(Ok(()))
        };
        self.database.write(Synced, delete).await
    }

    async fn scan_page(&self, partition: &str, prefix: &str, next: Option<&str>) -> Result<Page> {
        let key_range = key_range(partition, next.unwrap_or(prefix), prefix);
        let sql = "SELECT key, etag, value FROM records WHERE part = ? AND key >= ? AND key < ? ORDER BY key";
        let scan = move |db: &Connection| {
            let mut statement = db.prepare_cached(sql)?;
            let mut found = statement.query_map(key_range, to_row)?;
            let rows = found.by_ref().take(PAGE_ROWS).collect::<Result<_, _>>()?;
            Ok(Ok(Page { rows, next: found.next().transpose()?.map(|row| row.key) }))
        };
        self.database.read(scan).await
    }

    async fn delete_prefix(&self, partition: &str, prefix: &str) -> Result<()> {
        let key_range = key_range(partition, prefix, prefix);
        let sql = "DELETE FROM records WHERE part = ? AND key >= ? AND key < ?";
        self.database.write(Synced, move |db| db.prepare_cached(sql)?.execute(key_range).map(Ok)).await?;
        self.database.shrink().await
    }

    async fn partitions(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT part FROM records ORDER BY part";
        self.database
            .read(|db| db.prepare_cached(sql)?.query_map((), |row| row.get(0))?.collect::<Result<_, _>>().map(Ok))
            .await
    }
}

/// The partition, and the bounds of the keys from `first` on that start with `prefix`.
fn key_range(partition: &str, first: &str, prefix: &str) -> (String, String, String) {
    (partition.to_owned(), first.to_owned(), format!("{prefix}{AFTER_NAMES}"))
}

fn current_etag(db: &Connection, partition: &str, key: &str) -> rusqlite::Result<Option<ETag>> {
    let mut statement = db.prepare_cached("SELECT etag FROM records WHERE part = ? AND key = ?")?;
    statement.query_row((partition, key), |row| row.get(0).map(ETag)).optional()
}

fn to_row(row: &rusqlite::Row<'_>) -> rusqlite::Result<Row> {
    Ok(Row { key: row.get(0)?, etag: ETag(row.get(1)?), value: row.get::<_, Vec<u8>>(2)?.into() })
}
