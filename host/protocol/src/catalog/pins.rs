//! Keeping a data set's files for as long as a submission or a job uses them.
//!
//! A submission *pins* a data set's folder until its job's record refers to that folder. It writes the pin and then
//! looks up the name again. Whoever deletes the folder first changes the name, then reads the pins, and then reads the
//! jobs. One of the two therefore always sees the other.

use std::collections::BTreeSet;

use super::data_sets::DataSet;
use crate::format::layout::{DATA_FOLDERS, DATA_SETS, PINS};
use crate::pool::{ABANDONED_AFTER, MAX_CLOCK_SKEW};
use crate::{Job, JobHandle, Pool, Result, State, Timestamp};

impl Pool {
    /// Deletes a folder that no data set names any more. Returns false if a submission or a job still uses it.
    pub(crate) async fn delete_data_unless_used(&self, folder: &str) -> Result<bool> {
        if self.pinned_folders().await?.iter().any(|pinned| pinned == folder)
            || self.is_read_by_schedule(folder).await?
            || self.jobs().await?.iter().any(|job| job.folders_read().any(|read| read == folder))
        {
            return Ok(false);
        }
        self.rows(PINS).delete_prefix(&pin_prefix(folder)).await?;
        self.folder(folder).clear_except(&[]).await?;
        Ok(true)
    }

    /// Deletes the temporary data sets that were the inputs of a job which no longer needs them.
    pub(crate) async fn delete_temporary_inputs(&self, job: &Job) -> Result<()> {
        let unnamed = job.spec.inputs.iter().filter(|input| !job.spec.data_sets.contains_key(&input.key.option));
        let mut folders: BTreeSet<_> = unnamed.map(|input| &input.folder).collect();
        folders.retain(|folder| folder.starts_with(DATA_FOLDERS));
        if folders.is_empty() {
            return Ok(());
        }
        // The submitter may not have deleted a name yet, and then deletes the folder with it. A damaged row may name any.
        for (_, data_set) in self.rows(DATA_SETS).scan_skipping_damage::<DataSet>("").await? {
            folders.retain(|folder| data_set.as_ref().is_some_and(|data_set| data_set.folder != **folder));
        }
        for folder in folders {
            self.delete_data_unless_used(folder).await?;
        }
        Ok(())
    }

    /// The folders that submissions are about to use. The pin of a killed submission expires.
    pub(crate) async fn pinned_folders(&self) -> Result<Vec<String>> {
        let now = self.env().now();
        let pins = self.rows(PINS).scan_skipping_damage::<Timestamp>("").await?;
        let is_live = |written| now.since(written) < ABANDONED_AFTER + MAX_CLOCK_SKEW;
        let live = pins.iter().filter(|(_, written)| written.is_none_or(is_live));
        Ok(live.filter_map(|(key, _)| key.split_once('.')).map(|(id, _)| format!("{DATA_FOLDERS}{id}")).collect())
    }
}

impl JobHandle {
    /// Looks up a data set for a job that is not yet submitted, and keeps its files until [`Self::unpin_data`].
    pub async fn pin_data_set(&self, name: &str) -> Result<DataSet> {
        let pool = self.pool();
        let mut data_set = pool.data_set(name).await?;
        loop {
            pool.rows(PINS).put(&self.pin_key(&data_set.folder), &pool.env().now()).await?;
            match pool.data_set(name).await {
                Ok(current) if current.folder == data_set.folder => return Ok(current),
                replaced => {
                    self.unpin_data(&data_set.folder).await?;
                    data_set = replaced?;
                }
            }
        }
    }

    /// Removes the pin. Call this once the job's record is stored, or the submission has failed.
    pub async fn unpin_data(&self, folder: &str) -> Result<()> {
        self.pool().rows(PINS).delete(&self.pin_key(folder), None).await
    }

    /// `FOLDER.JOB`. The row's value is the time when it was written.
    fn pin_key(&self, folder: &str) -> String {
        format!("{}{}", pin_prefix(folder), self.id())
    }
}

fn pin_prefix(folder: &str) -> String {
    format!("{}.", folder.trim_start_matches(DATA_FOLDERS))
}

impl Job {
    /// The folders of the inputs that the job may still read.
    pub(crate) fn folders_read(&self) -> impl Iterator<Item = &str> {
        let may_run = matches!(self.state, State::Running | State::Failed) || self.spec.keep || self.spec.is_open_bag;
        self.spec.inputs.iter().filter(move |_| may_run).map(|input| input.folder.as_str())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::time::{Duration, SystemTime};

    use taskbag_storage::Store;

    use super::*;
    use crate::Env;

    async fn put(pool: &Pool, text: &'static str) {
        let folder = pool.new_data_folder();
        let data_set = DataSet {
            name: "notes".into(),
            file_name: "notes.txt".into(),
            folder: folder.path().into(),
            content: folder.put(text.into()).await.unwrap(),
            companions: BTreeMap::new(),
            at: pool.env().now(),
            folder_size: None,
            is_temporary: false,
        };
        pool.put_data_set(&data_set).await.unwrap();
    }

    #[tokio::test(start_paused = true)]
    async fn a_pin_outlasts_replacement_and_removal_until_it_expires() {
        let pool = Pool::new(Store::in_memory(), Env::simulated(SystemTime::UNIX_EPOCH, 1));
        put(&pool, "first").await;
        let pinned = pool.new_job_handle().pin_data_set("notes").await.unwrap();
        put(&pool, "second").await;
        pool.remove_data_set("notes").await.unwrap();
        assert!(!pool.delete_data_unless_used(&pinned.folder).await.unwrap());
        assert_eq!(pool.folder(&pinned.folder).get(&pinned.content).await.unwrap(), "first");

        tokio::time::advance(Duration::from_secs(49 * 3600)).await;
        assert!(pool.delete_data_unless_used(&pinned.folder).await.unwrap());
        assert_eq!(pool.store().blobs.list("").await.unwrap(), []);
        assert_eq!(pool.store().table.scan(PINS, "").await.unwrap(), []);
    }
}
