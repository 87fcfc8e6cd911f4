//! The format number is a column of the store's own row.

use async_trait::async_trait;

use super::back_end::Postgres;
use super::database::SYNCED;
use super::schema::StoreRow;
use crate::{FormatVersion, Result};

#[async_trait]
impl FormatVersion for Postgres {
    async fn get(&self) -> Result<u32> {
        Ok(StoreRow::read(&self.database).await?.format)
    }

    async fn set(&self, format: u32) -> Result<()> {
        let sql = format!("UPDATE $schema.store SET format = $1 RETURNING {SYNCED}");
        self.database.query(&sql, &[&i64::from(format)]).await.map(drop)
    }
}
