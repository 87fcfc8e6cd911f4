//! Chooses the back end for a location.

use std::fmt::Display;
use std::sync::Arc;

use crate::location::is_postgres;
use crate::{Error, PageBlobs, Result, Settings, Store, azure, local, postgres};

const CACHE_VARIABLE: &str = "TASKBAG_BLOB_CACHE_MIB";
const DEFAULT_CACHE_MIB: u32 = 1024;

impl Store {
    /// Opens the store at `location`, a directory, `postgres://…` or `azure://NAME`, and creates it if there is none.
    pub async fn open(location: &str) -> Result<Self> {
        Self::open_with(location, &Settings::from_env()).await
    }

    /// Like [`Store::open`], for a caller whose blob names always stand for the same bytes. A PostgreSQL store then
    /// keeps copies of the blobs that this process wrote last, up to `TASKBAG_BLOB_CACHE_MIB`.
    pub async fn open_cached(location: &str) -> Result<Self> {
        let store = Self::open(location).await?;
        // A local store has the system's page cache. On Azure, the meter must count only reads that are billed.
        if !is_postgres(location) {
            return Ok(store);
        }
        let mebibytes = std::env::var(CACHE_VARIABLE).map_or(Ok(DEFAULT_CACHE_MIB), |text| text.trim().parse());
        match mebibytes {
            Ok(0) => Ok(store),
            Ok(mebibytes) => Ok(store.with_blob_cache(u64::from(mebibytes) << 20)),
            Err(_) => {
                Err(Error::Refused(format!("set {CACHE_VARIABLE} to a whole number of MiB, or to 0 for no cache")))
            }
        }
    }

    /// Like [`Store::open`], but takes nothing from the environment.
    pub async fn open_with(location: &str, settings: &Settings) -> Result<Self> {
        let unusable = |why: &dyn Display| {
            Error::Refused(format!("{why}; a store is a directory, postgres://USER@HOST/DATABASE or azure://NAME"))
        };
        match location.split_once("://") {
            _ if is_postgres(location) => postgres::open(location, settings).await,
            Some(("azure", name)) => azure::open(name, settings).await,
            Some((scheme, _)) => Err(unusable(&format_args!("there is no {scheme}:// back end"))),
            None => local::open(std::path::absolute(location).map_err(|error| unusable(&error))?).await,
        }
    }

    /// Creates the store at `location` if there is none, and has it keep its blobs at `blobs`, which is
    /// `s3://BUCKET/PREFIX` or a folder. Returns where the blobs are, unless they are in the store itself.
    pub async fn init(location: &str, blobs: Option<&str>, settings: &Settings) -> Result<Option<String>> {
        match blobs {
            _ if is_postgres(location) => postgres::init(location, blobs, settings).await,
            Some(_) => {
                Err(Error::Refused("only a postgres:// store can keep its blobs elsewhere: leave out --blobs".into()))
            }
            None => Self::open_with(location, settings).await.map(|_| None),
        }
    }
}

/// The page blobs of the existing store at `location`, if its back end has them.
pub fn open_page_blobs(location: &str, settings: &Settings) -> Result<Option<Arc<dyn PageBlobs>>> {
    location.strip_prefix("azure://").map(|name| azure::open_page_blobs(name, settings)).transpose()
}
