//! Named input files, uploaded once for many jobs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Content, Error, Folder, Pool, Result, State, Timestamp, check_name};

const DATA_SETS: &str = "data";
pub(crate) const DATA_FOLDERS: &str = "data/";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DataSet {
    pub name: String,
    pub file_name: String,
    pub folder: String,
    pub content: Content,
    /// By extension, in lower case.
    pub companions: BTreeMap<String, Content>,
    pub at: Timestamp,
}

impl DataSet {
    pub fn size(&self) -> u64 {
        self.companions.values().chain([&self.content]).map(Content::size).sum()
    }
}

impl Pool {
    /// Each upload has a folder of its own, so replacing a data set changes nothing for the jobs that read the old one.
    pub fn new_data_folder(&self) -> Folder {
        self.folder(&format!("{DATA_FOLDERS}{}", hex::encode(self.env().random::<8>())))
    }

    /// Replaces any data set of the same name.
    pub async fn put_data_set(&self, data_set: &DataSet) -> Result<()> {
        let replaced = self.find_data_set(&data_set.name).await?;
        self.rows(DATA_SETS).put(&data_set.name, data_set).await?;
        match replaced.filter(|old| old.folder != data_set.folder) {
            Some(old) => self.clear_unless_read(&old.folder).await,
            None => Ok(()),
        }
    }

    pub async fn data_set(&self, name: &str) -> Result<DataSet> {
        let unknown = || Error::Unknown(format!("this store has no data set {name}: `taskbag data list` shows them"));
        self.find_data_set(name).await?.ok_or_else(unknown)
    }

    /// Sorted by name.
    pub async fn data_sets(&self) -> Result<Vec<DataSet>> {
        Ok(self.rows(DATA_SETS).scan("").await?.into_iter().map(|(_, data_set)| data_set).collect())
    }

    /// The bytes stay, for a later collection, if a job still reads them.
    pub async fn remove_data_set(&self, name: &str) -> Result<()> {
        let data_set = self.data_set(name).await?;
        self.rows(DATA_SETS).delete(name, None).await?;
        self.clear_unless_read(&data_set.folder).await
    }

    async fn find_data_set(&self, name: &str) -> Result<Option<DataSet>> {
        check_name("a data set", name)?;
        self.rows(DATA_SETS).get(name).await
    }

    async fn clear_unless_read(&self, folder: &str) -> Result<()> {
        if self.jobs().await?.iter().any(|job| job.folders_read().any(|read| read == folder)) {
            return Ok(());
        }
        self.folder(folder).clear_except(&[]).await
    }
}

impl crate::Job {
    /// The folders of the inputs that the job may yet read.
    pub(crate) fn folders_read(&self) -> impl Iterator<Item = &str> {
        let may_run = matches!(self.state, State::Running | State::Failed) || self.spec.keep || self.spec.is_open_bag;
        self.spec.inputs.iter().filter(move |_| may_run).map(|input| input.folder.as_str())
    }
}
