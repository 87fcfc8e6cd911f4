//! Measuring everything that a store holds, grouped by unit.

use std::collections::BTreeMap;

use taskbag_storage::{BlobInfo, Row};

use crate::format::layout::{COMPONENT_FOLDER, DATA_FOLDERS, JOB_FOLDERS, JOB_PREFIX, key};
use crate::{Digest, JobId, Pool, Result, Timestamp};

/// Data that is measured and deleted together. It is derived from names alone, so the job, data set or plugin may no
/// longer exist.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum DataUnit {
    Job(JobId),
    DataFolder(String),
    Component(Digest),
    /// The pool's own records, and whatever else has been put in the store.
    Pool,
}

/// What one unit has in the store. Messages cannot be measured, so they are left out.
#[derive(Debug, Default)]
pub struct StoredData {
    pub(crate) blobs: Vec<BlobInfo>,
    pub(crate) has_queue: bool,
    row_bytes: u64,
    /// The part of `row_bytes` that only an unfinished job needs.
    pub(crate) work_row_bytes: u64,
}

impl StoredData {
    pub fn bytes(&self) -> u64 {
        self.row_bytes + self.blobs.iter().map(|blob| blob.size).sum::<u64>()
    }

    /// When the newest blob was written, by the store's clock.
    pub(crate) fn last_written(&self) -> Timestamp {
        self.blobs.iter().map(|blob| blob.modified.into()).max().unwrap_or_default()
    }

    fn count(&mut self, row: &Row) {
        let bytes = (row.key.len() + row.value.len()) as u64;
        self.row_bytes += bytes;
        if row.key.starts_with(key::WORK) {
            self.work_row_bytes += bytes;
        }
    }
}

impl DataUnit {
    /// Returns `None` for any other folder, such as a job's.
    pub(crate) fn of_data_folder(folder: &str) -> Option<Self> {
        folder.starts_with(DATA_FOLDERS).then(|| Self::DataFolder(folder.into()))
    }

    fn of_blob(name: &str) -> Self {
        let under = |prefix: &str| name.strip_prefix(prefix)?.split('/').next();
        let job = || Some(Self::Job(under(JOB_FOLDERS)?.parse().ok()?));
        let component = || Some(Self::Component(under(COMPONENT_FOLDER)?.parse().ok()?));
        let data = || Some(Self::DataFolder(format!("{DATA_FOLDERS}{}", under(DATA_FOLDERS)?)));
        job().or_else(component).or_else(data).unwrap_or(Self::Pool)
    }

    fn of_queue_or_partition(name: &str) -> Self {
        name.strip_prefix(JOB_PREFIX)
            .and_then(|rest| rest.split('-').next()?.parse().ok())
            .map_or(Self::Pool, Self::Job)
    }
}

impl Pool {
    /// Lists every blob and reads every row, so it is for maintenance only.
    pub async fn data_by_unit(&self) -> Result<BTreeMap<DataUnit, StoredData>> {
        let (store, mut by_unit) = (self.store(), BTreeMap::<DataUnit, StoredData>::new());
        for blob in store.blobs.list("").await? {
            by_unit.entry(DataUnit::of_blob(&blob.name)).or_default().blobs.push(blob);
        }
        for queue in store.queues.list(JOB_PREFIX).await? {
            by_unit.entry(DataUnit::of_queue_or_partition(&queue)).or_default().has_queue = true;
        }
        for partition in store.table.partitions().await? {
            let stored = by_unit.entry(DataUnit::of_queue_or_partition(&partition)).or_default();
            self.count_rows(&partition, stored).await?;
        }
        Ok(by_unit)
    }

    /// The size of one entry of [`data_by_unit`](Self::data_by_unit), without reading the others.
    pub(crate) async fn measure(&self, unit: &DataUnit) -> Result<u64> {
        let mut stored = StoredData::default();
        let prefix = match unit {
            DataUnit::Job(id) => {
                self.count_rows(&format!("{JOB_PREFIX}{id}"), &mut stored).await?;
                format!("{JOB_FOLDERS}{id}/")
            }
            DataUnit::DataFolder(folder) => format!("{folder}/"),
            DataUnit::Component(digest) => format!("{COMPONENT_FOLDER}{digest}"),
            DataUnit::Pool => return Ok(0),
        };
        stored.blobs = self.store().blobs.list(&prefix).await?;
        Ok(stored.bytes())
    }

    async fn count_rows(&self, partition: &str, stored: &mut StoredData) -> Result<()> {
        let mut next = None;
        loop {
            let page = self.store().table.scan_page(partition, "", next.as_deref()).await?;
            for row in &page.rows {
                stored.count(row);
            }
            next = page.next;
            if next.is_none() {
                return Ok(());
            }
        }
    }
}
