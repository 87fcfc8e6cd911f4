//! Creates the store's tables, and reads the one row that describes the store.

use tokio_postgres::Row;

use super::database::{Database, SYNCED};
use crate::format::refuse_newer;
use crate::id::random_id;
use crate::{Error, FORMAT, Result};

/// The version of `schema.sql`. A change to that file must raise it, and convert the tables of older stores.
const VERSION: i32 = 1;

pub(super) struct StoreRow {
    /// Tells this store from all others.
    pub id: String,
    pub format: u32,
    /// Where the blobs are, once that is recorded.
    pub blobs: Option<String>,
}

impl StoreRow {
    pub async fn read(database: &Database) -> Result<Self> {
        let rows = database.query("SELECT * FROM $schema.store", &[]).await?;
        let Database { location, schema, .. } = database;
        let Some((version, row)) = rows.first().and_then(Self::parse) else {
            return Err(Error::Refused(format!(
                "cannot use the store {location}: the table {schema}.store is not taskbag's; add schema=NAME to the URL to use another schema"
            )));
        };
        if version > VERSION {
            return Err(Error::Refused(format!(
                "the store {location} has tables of version {version}, and this taskbag knows versions up to {VERSION}: upgrade taskbag"
            )));
        }
        Ok(row)
    }

    /// Creates the store if there is none, and refuses one that is too new.
    pub async fn read_or_create(database: &Database) -> Result<Self> {
        // Unlike a query on the table itself, this leaves no error in the server's log if the table is missing.
        let find = "SELECT WHERE to_regclass('$schema.store') IS NOT NULL";
        if database.query(find, &[]).await?.is_empty() {
            create(database).await?;
        }
        let row = Self::read(database).await?;
        refuse_newer(&database.location, row.format)?;
        Ok(row)
    }

    fn parse(row: &Row) -> Option<(i32, Self)> {
        let format = row.try_get::<_, i64>("format").ok()?.try_into().ok()?;
        let store = Self { id: row.try_get("id").ok()?, format, blobs: row.try_get("blobs").ok()? };
        Some((row.try_get("version").ok()?, store))
    }
}

/// The lock makes processes that race to create the store take turns.
///
/// `CREATE SCHEMA IF NOT EXISTS` would need the right to create schemas even if an administrator has made this one.
async fn create(database: &Database) -> Result<()> {
    let (schema, tables, id) = (&database.schema, include_str!("schema.sql"), random_id());
    let script = format!(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
         SELECT pg_advisory_xact_lock(hashtext('taskbag.{schema}')), {SYNCED};
         DO $$ BEGIN
             IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = '{schema}') THEN
                 CREATE SCHEMA $schema;
             END IF;
             IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = '{schema}' AND tablename = 'store') THEN
                 {tables}
                 INSERT INTO $schema.store VALUES ({VERSION}, {FORMAT}, '{id}', NULL);
             END IF;
         END $$"
    );
    database.run_script(&script).await
}
