//! Data sets: named input files and folders, uploaded once for many jobs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::name::OwnedName;
use crate::format::layout::{DATA_FOLDERS, DATA_SETS};
use crate::{Content, Error, Folder, FolderSize, Pool, Resource, Result, Timestamp};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DataSet {
    pub name: String,
    pub file_name: String,
    pub folder: String,
    /// The file's bytes, or the listing of the user's folder.
    pub content: Content,
    /// The files that accompany the main one, by lower-case extension.
    pub companions: BTreeMap<String, Content>,
    pub at: Timestamp,
    /// Set if the data set is a folder.
    #[serde(default)]
    pub folder_size: Option<FolderSize>,
    /// Whether it only carries a remote client's file to a job. Jobs then do not record its name.
    #[serde(default)]
    pub is_temporary: bool,
}

impl DataSet {
    /// An empty file, whose content is yet to be stored in `folder`.
    pub fn empty(name: String, file_name: String, folder: &Folder, at: Timestamp) -> Self {
        let (content, companions) = Default::default();
        Self {
            name,
            file_name,
            folder: folder.path().into(),
            content,
            companions,
            at,
            folder_size: None,
            is_temporary: false,
        }
    }

    pub fn size(&self) -> u64 {
        match self.folder_size {
            Some(size) => size.bytes,
            None => self.companions.values().chain([&self.content]).map(Content::size).sum(),
        }
    }
}

impl Pool {
    /// Returns a new folder for an upload. Each upload has its own, so replacing a data set does not affect the jobs
    /// that read the old one.
    pub fn new_data_folder(&self) -> Folder {
        self.folder(&format!("{DATA_FOLDERS}{}", hex::encode(self.env().random::<8>())))
    }

    /// Stores the data set's record, replacing any of the same name.
    pub async fn put_data_set(&self, data_set: &DataSet) -> Result<()> {
        let replaced = self.find_data_set(&data_set.name).await?;
        self.rows(DATA_SETS).put(&row_key(&data_set.name)?, data_set).await?;
        if let Some(old) = replaced.filter(|old| old.folder != data_set.folder) {
            self.delete_data_unless_used(&old.folder).await?;
        }
        Ok(())
    }

    /// Adds or replaces companions that have been stored in the data set's folder. Fails if the data set has been
    /// replaced since it was read.
    pub async fn add_companions(&self, read: &DataSet, companions: &BTreeMap<String, Content>) -> Result<DataSet> {
        let name = &read.name;
        let add = |current: Option<&DataSet>| {
            let Some(mut data_set) = current.cloned() else { return Ok(None) };
            if data_set.folder != read.folder {
                return Err(Error::Invalid(format!("the data set {name} was replaced just now: try again")));
            }
            data_set.companions.extend(companions.clone());
            Ok(Some(data_set))
        };
        self.rows(DATA_SETS).update(&row_key(name)?, add).await?.ok_or_else(|| unknown_data_set(name))
    }

    pub async fn data_set(&self, name: &str) -> Result<DataSet> {
        self.find_data_set(name).await?.ok_or_else(|| unknown_data_set(name))
    }

    /// All readable data sets, sorted by name.
    pub async fn data_sets(&self) -> Result<Vec<DataSet>> {
        let mut data_sets: Vec<DataSet> = self.rows(DATA_SETS).readable_values("").await?;
        data_sets.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(data_sets)
    }

    /// Removes the name. If a job or a submission still uses the files, they stay until a later `gc`.
    pub async fn remove_data_set(&self, name: &str) -> Result<()> {
        let data_set = self.data_set(name).await?;
        self.delete_share(&Resource::DataSet(OwnedName::parse("a data set", name)?)).await?;
        self.rows(DATA_SETS).delete(&row_key(name)?, None).await?;
        self.delete_data_unless_used(&data_set.folder).await.map(drop)
    }

    pub async fn find_data_set(&self, name: &str) -> Result<Option<DataSet>> {
        self.rows(DATA_SETS).get(&row_key(name)?).await
    }
}

pub fn unknown_data_set(name: &str) -> Error {
    Error::Unknown(format!("this store has no data set {name}: `taskbag data list` shows them"))
}

fn row_key(name: &str) -> Result<String> {
    Ok(OwnedName::parse("a data set", name)?.key())
}
