//! Where a store's blobs are, as the store records it. It holds no credential.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::folder;
use super::in_database::DatabaseBlobs;
use super::objects::ObjectBlobs;
use super::s3::Bucket;
use crate::postgres::database::{Database, SYNCED};
use crate::postgres::schema::StoreRow;
use crate::{Blobs, Error, Result, Settings};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    Database,
    Folder(PathBuf),
    S3(Bucket),
}

impl Place {
    /// Parses `s3://BUCKET/PREFIX` or the path of a folder.
    pub fn parse(text: &str, settings: &Settings) -> Result<Self> {
        let place = match text.split_once("://") {
            Some(("s3", path)) => Bucket::parse(path, settings).map(Self::S3),
            Some((scheme, _)) => Err(format!("{scheme}:// is not supported; give s3://BUCKET/PREFIX or a folder")),
            None => std::path::absolute(text)
                .map(|path| Self::Folder(path.components().collect()))
                .map_err(|error| error.to_string()),
        };
        place.map_err(|why| Error::Refused(format!("cannot keep blobs there: {why}")))
    }

    /// The recorded place, if there is one yet.
    pub fn of(row: &StoreRow) -> Result<Option<Self>> {
        let place = row.blobs.as_deref().map(serde_json::from_str).transpose();
        place.map_err(|error| Error::Refused(format!("the store's record of where its blobs are is damaged: {error}")))
    }

    /// Does nothing if the store has a place already.
    pub async fn record_if_first(&self, database: &Database) -> Result<()> {
        let json = serde_json::to_string(self).map_err(|error| self.unusable(error))?;
        let sql = format!("UPDATE $schema.store SET blobs = $1 WHERE blobs IS NULL RETURNING {SYNCED}");
        database.query(&sql, &[&json]).await.map(drop)
    }

    /// Fails unless what this process finds at the place belongs to the store `store_id`.
    pub async fn open(&self, database: &Arc<Database>, store_id: &str, settings: &Settings) -> Result<Arc<dyn Blobs>> {
        let Some(objects) = self.objects(store_id, settings)? else {
            return Ok(Arc::new(DatabaseBlobs(database.clone())));
        };
        objects.check_marker().await?;
        Ok(Arc::new(objects))
    }

    /// Marks the place as the store's, unless it is in use.
    async fn claim(&self, store_id: &str, settings: &Settings) -> Result<()> {
        if let Self::Folder(path) = self {
            std::fs::create_dir_all(path).map_err(|error| self.unusable(error))?;
        }
        match self.objects(store_id, settings)? {
            Some(objects) => objects.write_marker().await,
            None => Ok(()),
        }
    }

    fn objects(&self, store_id: &str, settings: &Settings) -> Result<Option<ObjectBlobs>> {
        let (store, folder, advice) = match self {
            Self::Database => return Ok(None),
            Self::Folder(path) => (folder::connect(path), Some(path.clone()), folder::ADVICE),
            Self::S3(bucket) => (bucket.connect(settings), None, Bucket::advice(settings)),
        };
        let store = store.map_err(|why| self.unusable(format_args!("{why}; {advice}")))?;
        Ok(Some(ObjectBlobs::new(store, self.service(), store_id, folder, advice)))
    }

    /// What messages call the place.
    fn service(&self) -> String {
        format!("the blob storage at {self}")
    }

    fn unusable(&self, why: impl fmt::Display) -> Error {
        Error::Refused(format!("cannot use {}: {why}", self.service()))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Database => f.write_str("the database"),
            Self::Folder(path) => path.display().fmt(f),
            Self::S3(bucket) => bucket.fmt(f),
        }
    }
}

/// Makes `wanted` the store's place. It may be repeated, but it fails if the store has another place.
pub async fn assign_place(database: &Arc<Database>, row: &StoreRow, wanted: &Place, settings: &Settings) -> Result<()> {
    if row.blobs.is_none() {
        wanted.claim(&row.id, settings).await?;
        wanted.record_if_first(database).await?;
    }
    match Place::of(&StoreRow::read(database).await?)? {
        Some(place) if place.to_string() == wanted.to_string() => {
            place.open(database, &row.id, settings).await.map(drop)
        }
        other => Err(Error::Refused(format!(
            "the store {} already keeps its blobs in {}, and they cannot be moved: \
             start a new store, in another database or with schema=NAME in the URL",
            database.location,
            other.unwrap_or(Place::Database)
        ))),
    }
}
