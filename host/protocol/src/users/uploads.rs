//! Uploads that arrive in numbered parts, in any order, and can be resumed by whoever knows their id.

use std::str::FromStr;
use std::time::Duration;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::name::UserName;
use crate::format::layout::{DATA_FOLDERS, UPLOAD_PARTS, UPLOADS};
use crate::{Content, Error, PART_BYTES, Pool, Result, Timestamp, check_name};

/// How long after its start an upload can still be resumed.
const LIFETIME: Duration = Duration::from_secs(48 * 3600);
/// An upload that has had no part for this long is presumed to have been given up.
const IDLE_AFTER: Duration = Duration::from_secs(60);

/// The client chooses it. Each user has ids of their own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UploadId(String);

impl FromStr for UploadId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        check_name("an upload", text)?;
        Ok(Self(text.into()))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Upload {
    key: String,
    /// The data folder that receives the parts.
    pub folder: String,
    pub bytes: u64,
    started: Timestamp,
    /// A random id of the request that has taken the folder for a data set.
    finished_by: Option<u64>,
}

impl Upload {
    /// Every part but the last has [`PART_BYTES`].
    fn part_size(&self, number: u64) -> u64 {
        self.bytes.saturating_sub(number.saturating_mul(PART_BYTES as u64)).min(PART_BYTES as u64)
    }

    fn part_prefix(&self) -> String {
        format!("{}.", self.folder.trim_start_matches(DATA_FOLDERS))
    }
}

impl Pool {
    /// Returns the upload that has this id and size, or else starts it.
    pub async fn start_upload(&self, user: &UserName, id: &UploadId, bytes: u64) -> Result<Upload> {
        let (key, folder) = (row_key(user, id), self.new_data_folder().path().to_owned());
        let new = Upload { key: key.clone(), folder, bytes, started: self.env().now(), finished_by: None };
        let mut replaced = None;
        let start = |old: Option<&Upload>| {
            let can_resume = old.is_some_and(|old| self.is_open(old) && old.bytes == bytes);
            replaced = old.filter(|_| !can_resume).cloned();
            Ok((!can_resume).then(|| new.clone()))
        };
        let upload = self.rows(UPLOADS).update(&key, start).await?.unwrap_or(new);
        if let Some(old) = replaced {
            self.delete_parts(&old).await?;
        }
        Ok(upload)
    }

    /// Fails unless the upload can take parts.
    pub async fn upload(&self, user: &UserName, id: &UploadId) -> Result<Upload> {
        let upload = self.rows(UPLOADS).get(&row_key(user, id)).await?;
        upload.filter(|upload| self.is_open(upload)).ok_or_else(unknown_upload)
    }

    /// The user's uploads that can still be resumed.
    pub async fn uploads_of(&self, user: &UserName) -> Result<Vec<Upload>> {
        let uploads = self.rows(UPLOADS).readable_values(&user.key_prefix()).await?;
        Ok(uploads.into_iter().filter(|upload| self.is_open(upload)).collect())
    }

    pub async fn put_upload_part(&self, upload: &Upload, number: u64, bytes: Bytes) -> Result<()> {
        let (expected, size) = (upload.part_size(number), bytes.len() as u64);
        if size != expected || size == 0 {
            return Err(Error::Invalid(format!("part {number} of this upload must have {expected} bytes, not {size}")));
        }
        let content = self.folder(&upload.folder).put(bytes).await?;
        self.rows(UPLOAD_PARTS).put(&format!("{}{number:010}", upload.part_prefix()), &content).await
    }

    /// The parts that have arrived, in the order of their numbers.
    pub async fn upload_parts(&self, upload: &Upload) -> Result<Vec<(u64, Content)>> {
        let parts = self.rows(UPLOAD_PARTS).scan_skipping_damage(&upload.part_prefix()).await?;
        Ok(parts.into_iter().filter_map(|(number, content)| number.parse().ok().zip(content)).collect())
    }

    /// The upload's bytes. Fails if a part is missing.
    pub async fn upload_content(&self, upload: &Upload) -> Result<Content> {
        let content: Content = self.upload_parts(upload).await?.into_iter().map(|(_, part)| part).collect();
        let missing = upload.bytes - content.size();
        if missing > 0 {
            return Err(Error::Invalid(format!("the upload still lacks {missing} bytes: send its other parts")));
        }
        Ok(content)
    }

    /// Ends the upload, and leaves its folder to the caller. Of several callers, only one succeeds.
    pub async fn finish_upload(&self, upload: &Upload) -> Result<()> {
        let finished = Upload { finished_by: Some(u64::from_le_bytes(self.env().random())), ..upload.clone() };
        self.replace_upload(upload, &finished).await?;
        self.delete_upload(&finished).await
    }

    /// Deletes the upload and its parts.
    pub async fn cancel_upload(&self, upload: &Upload) -> Result<()> {
        self.finish_upload(upload).await?;
        self.folder(&upload.folder).clear_except(&[]).await
    }

    /// Cancels the user's uploads that nobody seems to be sending.
    pub async fn cancel_idle_uploads(&self, user: &UserName) -> Result<()> {
        for upload in self.uploads_of(user).await? {
            let blobs = self.store().blobs.list(&format!("{}/", upload.folder)).await?;
            let last_active = blobs.iter().map(|blob| blob.modified.into()).fold(upload.started, Timestamp::max);
            if self.env().now().since(last_active) >= IDLE_AFTER {
                self.cancel_upload(&upload).await?;
            }
        }
        Ok(())
    }

    /// All uploads, each with whether it can still be resumed. None stands for a damaged one.
    pub(crate) async fn all_uploads(&self) -> Result<Vec<Option<(Upload, bool)>>> {
        let uploads = self.rows(UPLOADS).scan_skipping_damage("").await?;
        let with_state = |upload: Upload| (upload.clone(), self.env().now().since(upload.started) < LIFETIME);
        Ok(uploads.into_iter().map(|(_, upload)| upload.map(with_state)).collect())
    }

    /// Deletes the upload's rows, unless another upload has taken its id. Its folder stays.
    pub(crate) async fn delete_upload(&self, upload: &Upload) -> Result<()> {
        self.delete_parts(upload).await?;
        match self.rows(UPLOADS).get_with_etag::<Upload>(&upload.key).await? {
            Some((current, etag)) if current == *upload => self.rows(UPLOADS).delete(&upload.key, Some(&etag)).await,
            _ => Ok(()),
        }
    }

    async fn replace_upload(&self, old: &Upload, new: &Upload) -> Result<()> {
        let replace = |current: Option<&Upload>| match current {
            Some(current) if current == old => Ok(Some(new.clone())),
            Some(current) if current == new => Ok(None),
            _ => Err(unknown_upload()),
        };
        self.rows(UPLOADS).update(&old.key, replace).await.map(drop)
    }

    async fn delete_parts(&self, upload: &Upload) -> Result<()> {
        self.rows(UPLOAD_PARTS).delete_prefix(&upload.part_prefix()).await
    }

    fn is_open(&self, upload: &Upload) -> bool {
        upload.finished_by.is_none() && self.env().now().since(upload.started) < LIFETIME
    }
}

fn row_key(user: &UserName, UploadId(id): &UploadId) -> String {
    user.key_prefix() + id
}

fn unknown_upload() -> Error {
    Error::Unknown("there is no such upload, or it has ended: start it again".into())
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use taskbag_storage::Store;

    use super::*;
    use crate::Env;

    #[tokio::test(start_paused = true)]
    async fn only_its_user_resumes_an_upload_and_only_one_request_finishes_it() {
        let pool = Pool::new(Store::in_memory(), Env::simulated(SystemTime::UNIX_EPOCH, 1));
        let (ann, id, bytes) = ("ann".parse().unwrap(), "a".parse().unwrap(), PART_BYTES as u64 + 3);
        let upload = pool.start_upload(&ann, &id, bytes).await.unwrap();
        pool.put_upload_part(&upload, 1, "end".into()).await.unwrap();
        assert!(pool.put_upload_part(&upload, 0, "short".into()).await.is_err());
        assert!(pool.upload_content(&upload).await.is_err());
        assert_ne!(pool.start_upload(&UserName::ADMIN, &id, bytes).await.unwrap(), upload);
        assert_eq!(pool.start_upload(&ann, &id, bytes).await.unwrap(), upload);

        pool.put_upload_part(&upload, 0, vec![7; PART_BYTES].into()).await.unwrap();
        let content = pool.upload_content(&upload).await.unwrap();
        pool.finish_upload(&upload).await.unwrap();
        assert!(pool.finish_upload(&upload).await.is_err());
        assert!(pool.folder(&upload.folder).get(&content).await.unwrap().ends_with(b"\x07end"));
        assert_eq!(pool.store().table.scan(UPLOAD_PARTS, "").await.unwrap(), []);
    }
}
