//! Blobs as the objects of a bucket or the files of a folder.
//!
//! One more object, the *marker*, holds the store's id. It keeps a process from taking another server's bucket, or the
//! empty mount point of a shared folder, for a store that has lost its blobs.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::PathBuf;

use async_trait::async_trait;
use bytes::Bytes;
use futures::{TryFutureExt, TryStreamExt};
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryError};

use super::folder;
use crate::blobs::clip;
use crate::postgres::failure::{Cause, Failure, find_source, sources};
use crate::postgres::retry::Retry;
use crate::wrappers::limits::BLOB;
use crate::{BlobInfo, Blobs, Error, MAX_BLOB_BYTES, Result};

/// No blob's name has a dot.
const MARKER: &str = "taskbag.id";

pub(super) struct ObjectBlobs {
    store: Box<dyn ObjectStore>,
    retry: Retry,
    store_id: Bytes,
    /// Set if the blobs are in a folder.
    folder: Option<PathBuf>,
    /// What to check if the marker cannot be read or written.
    advice: &'static str,
}

impl ObjectBlobs {
    pub fn new(
        store: Box<dyn ObjectStore>,
        service: String,
        store_id: &str,
        folder: Option<PathBuf>,
        advice: &'static str,
    ) -> Self {
        Self { store, retry: Retry::new(service), store_id: store_id.to_owned().into(), folder, advice }
    }

    pub async fn check_marker(&self) -> Result<()> {
        let check = || async {
            let problem = match self.read_marker().await? {
                Some(id) if id == self.store_id => return Ok(()),
                Some(_) => "it belongs to another store".into(),
                None => format!("its file {MARKER} is missing"),
            };
            Err(Failure::new(Cause::NeedsOperator, problem))
        };
        self.retry.run(|| check().map_err(|failure| self.with_advice(failure))).await
    }

    /// Refuses a place that holds anything else, since `gc` would delete what looks like a blob that nothing refers to.
    pub async fn write_marker(&self) -> Result<()> {
        let write = || async {
            let advised = |error| self.with_advice(to_failure(error));
            let first = self.store.list(None).try_next().await.map_err(advised)?;
            if let Some(ObjectMeta { location, .. }) = first
                && self.read_marker().await?.is_none_or(|id| id != self.store_id)
            {
                return Err(Failure::new(
                    Cause::Rejected,
                    format!("it already holds {location}; name a new or empty place"),
                ));
            }
            self.store.put(&MARKER.into(), self.store_id.clone().into()).await.map(drop).map_err(advised)
        };
        self.retry.run(write).await
    }

    async fn read_marker(&self) -> Result<Option<Bytes>, Failure> {
        if_present(self.read(&MARKER.into(), None).await)
    }

    fn with_advice(&self, Failure { cause, text }: Failure) -> Failure {
        Failure::new(cause, format!("{text}; {}", self.advice))
    }

    async fn read(&self, path: &Path, range: Option<Range<u64>>) -> object_store::Result<Bytes> {
        self.store.get_opts(path, GetOptions::new().with_range(range)).await?.bytes().await
    }

    /// The library fails on a range with no bytes, and only the blob's size tells that failure from others.
    async fn read_clipped(&self, path: &Path, range: Range<u64>) -> object_store::Result<Bytes> {
        if range.is_empty() {
            return self.store.head(path).await.map(|_| Bytes::new());
        }
        match self.read(path, Some(range.clone())).await {
            Err(object_store::Error::Generic { .. }) if self.store.head(path).await?.size <= range.start => {
                Ok(Bytes::new())
            }
            read => read,
        }
    }

    async fn unless_missing(&self, name: &str, found: Option<Bytes>) -> Result<Bytes> {
        match found {
            Some(bytes) => Ok(bytes),
            None => self.check_marker().await.and(Err(Error::no_blob(name))),
        }
    }
}

#[async_trait]
impl Blobs for ObjectBlobs {
    async fn put(&self, name: &str, bytes: Bytes) -> Result<()> {
        // A write to a folder that is no longer mounted would succeed, where no other machine can see it.
        if self.folder.is_some() {
            self.check_marker().await?;
        }
        let path = name.into();
        self.retry.run(|| self.store.put(&path, bytes.clone().into()).map_err(to_failure)).await.map(drop)
    }

    async fn get(&self, name: &str) -> Result<Bytes> {
        let path = name.into();
        let found = self.retry.run(|| async { if_present(self.read(&path, None).await) }).await?;
        self.unless_missing(name, found).await
    }

    async fn get_range(&self, name: &str, range: Range<u64>) -> Result<Bytes> {
        let (path, range) = (name.into(), clip(range, MAX_BLOB_BYTES as u64));
        let found = self.retry.run(|| async { if_present(self.read_clipped(&path, range.clone()).await) }).await?;
        self.unless_missing(name, found).await
    }

    async fn delete(&self, name: &str) -> Result<()> {
        let path = name.into();
        self.retry.run(|| async { if_present(self.store.delete(&path).await) }).await.map(drop)
    }

    async fn list(&self, prefix: &str) -> Result<Vec<BlobInfo>> {
        // Only maintenance lists everything.
        if let (Some(root), "") = (&self.folder, prefix) {
            folder::remove_abandoned(root.clone()).await;
        }
        // The library lists whole folders.
        let parent = prefix.rsplit_once('/').map(|(parent, _)| Path::from(parent));
        let objects =
            self.retry.run(|| self.store.list(parent.as_ref()).try_collect::<Vec<_>>().map_err(to_failure)).await?;
        let to_info = |object: ObjectMeta| BlobInfo {
            name: object.location.into(),
            size: object.size,
            modified: object.last_modified.into(),
        };
        let mut blobs: Vec<_> = objects.into_iter().map(to_info).collect();
        blobs.retain(|blob| blob.name.starts_with(prefix) && BLOB.check(&blob.name).is_ok());
        blobs.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Ok(blobs)
    }
}

fn if_present<T>(result: object_store::Result<T>) -> Result<Option<T>, Failure> {
    match result {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        other => other.map(Some).map_err(to_failure),
    }
}

fn to_failure(error: object_store::Error) -> Failure {
    let response = find_source::<RetryError>(&error);
    if let Some(status) = response.and_then(RetryError::status) {
        // The rest of the body may quote the request, with its session token.
        let body = response.and_then(RetryError::body).unwrap_or_default();
        let code = body.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
        let code = code.map(|(code, _)| format!(" ({code})")).unwrap_or_default();
        let is_busy = status.is_server_error() || matches!(status.as_u16(), 408 | 429);
        return Failure::new(
            if is_busy { Cause::Busy } else { Cause::NeedsOperator },
            format!("it answered {status}{code}"),
        );
    }
    let cause = match find_source::<io::Error>(&error).map(io::Error::kind) {
        Some(
            ErrorKind::StorageFull
            | ErrorKind::QuotaExceeded
            | ErrorKind::PermissionDenied
            | ErrorKind::ReadOnlyFilesystem,
        ) => Cause::NeedsOperator,
        _ => Cause::Unreachable,
    };
    Failure::new(cause, sources(&error).last().map(ToString::to_string).unwrap_or_default())
}
