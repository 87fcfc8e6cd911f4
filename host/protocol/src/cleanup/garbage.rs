//! Garbage collection: finding data that is no longer needed, and deleting it while the pool works.
//!
//! Data is written before the record that refers to it, and is read here in the same order. Data without a record is
//! therefore either abandoned or still being written, and its age tells which.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use taskbag_storage::Row;

use super::stored_data::{DataUnit, StoredData};
use crate::format::layout::{CHANGES, COMPONENT_FOLDER, DATA_SETS, JOBS, PLUGINS, SCHEDULES};
use crate::pool::ABANDONED_AFTER;
use crate::{ActiveJob, Code, DataSet, Digest, History, Job, JobId, Pool, Result, Schedule, State, Upload};

/// Something that can be deleted, and the space that deleting it frees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Garbage {
    pub kind: GarbageKind,
    pub bytes: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GarbageKind {
    /// A job that ended long ago, as of this revision.
    OldJob { job: JobId, revision: u64 },
    /// Data that killed processes left behind for a job that has ended, was removed, or was never submitted.
    Leftovers(JobId),
    /// An upload that no data set names and no job reads.
    DataFolder(String),
    /// A component that no plugin's history and no job names.
    Component(Digest),
    /// The rate-limit rows of sites that have had no recent request.
    RateLimits,
    /// Index rows whose jobs were never submitted, or are gone.
    IndexRows,
    /// The old entries of the log of changes.
    OldChanges,
    /// An upload that can no longer be resumed. Its data is a [`DataFolder`](Self::DataFolder).
    Upload(Upload),
}

/// The jobs, data folders and components that some record refers to.
#[derive(Default)]
struct References {
    units: BTreeSet<DataUnit>,
    /// Set if a record is damaged, in which case anything may be referenced.
    is_incomplete: bool,
}

impl References {
    /// Adds what one record refers to. None stands for a damaged record.
    fn add(&mut self, units: Option<impl IntoIterator<Item = DataUnit>>) {
        self.is_incomplete |= units.is_none();
        self.units.extend(units.into_iter().flatten());
    }

    fn may_include(&self, unit: &DataUnit) -> bool {
        self.is_incomplete || self.units.contains(unit)
    }
}

impl Pool {
    /// Lists the garbage without deleting it. A job counts as garbage once `job_age` has passed since it ended.
    pub async fn find_garbage(&self, job_age: Duration) -> Result<Vec<Garbage>> {
        let mut stored_by_unit = self.data_by_unit().await?;
        let entries: BTreeMap<_, _> = self.active_jobs().await?.into_iter().map(|entry| (entry.job, entry)).collect();
        // An upload becomes a data set, so it is read first.
        let uploads = self.all_uploads().await?;
        let mut references = self.references_of_catalog().await?;
        let recorded = self.store().table.scan(JOBS, "").await?;
        let mut ids: BTreeSet<JobId> = recorded.iter().filter_map(|row| row.key.parse().ok()).collect();
        ids.extend(stored_by_unit.keys().filter_map(|unit| if let DataUnit::Job(id) = unit { Some(id) } else { None }));
        ids.extend(entries.keys());
        let mut found = Vec::new();
        for upload in uploads {
            match upload {
                Some((upload, false)) => found.push(Garbage { kind: GarbageKind::Upload(upload), bytes: 0 }),
                live => references.add(live.map(|(upload, _)| [DataUnit::DataFolder(upload.folder)])),
            }
        }
        for id in ids {
            let stored = stored_by_unit.remove(&DataUnit::Job(id)).unwrap_or_default();
            let Some(job) = self.skip_damaged(self.job_handle(id).find_job().await)? else {
                references.is_incomplete = true;
                continue;
            };
            let garbage = self.garbage_of_job(id, job.as_ref(), &stored, entries.get(&id), job_age).await?;
            // What an old job refers to is kept until the next collection, because the job may still be retried.
            if let Some(job) = &job {
                references.add(self.skip_damaged(self.references_of_job(job).await)?);
            }
            found.extend(garbage);
        }
        found.retain(|garbage| match garbage.kind {
            GarbageKind::OldJob { job, .. } => !references.units.contains(&DataUnit::Job(job)),
            _ => true,
        });
        for (unit, stored) in stored_by_unit {
            let is_orphan = !references.may_include(&unit) && self.is_abandoned(stored.last_written());
            let kind = match unit {
                DataUnit::DataFolder(folder) if is_orphan => GarbageKind::DataFolder(folder),
                DataUnit::Component(digest) if is_orphan => GarbageKind::Component(digest),
                _ => continue,
            };
            found.push(Garbage { kind, bytes: stored.bytes() });
        }
        for kind in [GarbageKind::RateLimits, GarbageKind::IndexRows, GarbageKind::OldChanges] {
            let bytes =
                self.stale_rows(&kind).await?.iter().map(|(_, row)| (row.key.len() + row.value.len()) as u64).sum();
            found.extend((bytes > 0).then_some(Garbage { kind, bytes }));
        }
        Ok(found)
    }

    /// Deletes what [`find_garbage`](Self::find_garbage) has just found. Returns false if it has come into use since.
    pub async fn collect(&self, kind: &GarbageKind) -> Result<bool> {
        match kind {
            GarbageKind::OldJob { job, revision } => {
                let handle = self.job_handle(*job);
                return Ok(handle.find_dependent().await?.is_none()
                    && handle.remove_if(|job| job.revision == *revision).await?);
            }
            GarbageKind::Leftovers(job) => return self.job_handle(*job).clean_up_leftovers().await,
            GarbageKind::DataFolder(folder) => return self.delete_data_unless_used(folder).await,
            GarbageKind::Component(digest) => {
                // Anyone who starts to use an unreferenced component stores it again, which makes the blob recent.
                let blobs = &self.store().blobs;
                let name = format!("{COMPONENT_FOLDER}{digest}");
                if !blobs.list(&name).await?.iter().all(|blob| self.is_abandoned(blob.modified.into())) {
                    return Ok(false);
                }
                blobs.delete(&name).await?;
            }
            GarbageKind::RateLimits | GarbageKind::IndexRows | GarbageKind::OldChanges => {
                for (partition, row) in self.stale_rows(kind).await? {
                    self.rows(partition).delete(&row.key, Some(&row.etag)).await?;
                }
            }
            GarbageKind::Upload(upload) => self.delete_upload(upload).await?,
        }
        Ok(true)
    }

    async fn garbage_of_job(
        &self,
        id: JobId,
        job: Option<&Job>,
        stored: &StoredData,
        entry: Option<&ActiveJob>,
        job_age: Duration,
    ) -> Result<Option<Garbage>> {
        let now = self.env().now();
        let has_recent_entry = entry.is_some_and(|entry| entry.age(now) < ABANDONED_AFTER);
        let all_as = |kind| Some(Garbage { kind, bytes: stored.bytes() });
        Ok(match job {
            None if has_recent_entry || !self.is_abandoned(stored.last_written()) => None,
            None | Some(Job { state: State::Removed, .. }) => all_as(GarbageKind::Leftovers(id)),
            Some(job) if job.is_active() => None,
            Some(&Job { ended: Some(ended), revision, .. }) if now.since(ended) >= job_age => {
                all_as(GarbageKind::OldJob { job: id, revision })
            }
            Some(job) => {
                let bytes = if job.discards_intermediate_data() { self.work_bytes(job, stored).await? } else { 0 };
                let has_leftovers =
                    bytes > 0 || stored.has_queue && job.is_final() || entry.is_some() && !has_recent_entry;
                has_leftovers.then_some(Garbage { kind: GarbageKind::Leftovers(id), bytes })
            }
        })
    }

    /// The size of the job's intermediate data.
    async fn work_bytes(&self, job: &Job, stored: &StoredData) -> Result<u64> {
        let handle = self.job_handle(job.id);
        let Some(kept) = handle.deliverables(job).await? else { return Ok(stored.work_row_bytes) };
        let mut blobs = stored.blobs.clone();
        handle.folder().retain_unneeded(&mut blobs, &[&kept]);
        Ok(stored.work_row_bytes + blobs.iter().map(|blob| blob.size).sum::<u64>())
    }

    /// The components, data folders and jobs that the job uses. A kept job can be replayed with any code that it has had.
    async fn references_of_job(&self, job: &Job) -> Result<BTreeSet<DataUnit>> {
        let pack_stats = if job.spec.keep { self.job_handle(job.id).pack_stats().await? } else { Vec::new() };
        let codes = pack_stats.iter().map(|(_, stats)| &stats.code).chain([&job.code]);
        let components = codes.flat_map(Code::components);
        let folders = job.folders_read().map(|folder| DataUnit::DataFolder(folder.into()));
        let jobs = job.needed_jobs().into_iter().map(DataUnit::Job);
        Ok(components.map(|component| DataUnit::Component(component.digest)).chain(folders).chain(jobs).collect())
    }

    async fn references_of_catalog(&self) -> Result<References> {
        let mut references = References::default();
        for (_, history) in self.rows(PLUGINS).scan_skipping_damage::<History>("").await? {
            references.add(
                history.map(|history| history.versions.into_iter().map(|version| DataUnit::Component(version.digest))),
            );
        }
        for (_, data_set) in self.rows(DATA_SETS).scan_skipping_damage::<DataSet>("").await? {
            references.add(data_set.map(|data_set| [DataUnit::DataFolder(data_set.folder)]));
        }
        references.add(Some(self.pinned_folders().await?.into_iter().map(DataUnit::DataFolder)));
        for (_, schedule) in self.rows(SCHEDULES).scan_skipping_damage::<Schedule>("").await? {
            references.add(schedule.as_ref().map(references_of_schedule));
        }
        Ok(references)
    }

    /// The rows that make up this kind of garbage, each with its partition.
    async fn stale_rows(&self, kind: &GarbageKind) -> Result<Vec<(&'static str, Row)>> {
        match kind {
            GarbageKind::RateLimits => self.stale_rate_limits().await,
            GarbageKind::OldChanges => {
                Ok(self.expired_changes().await?.into_iter().map(|row| (CHANGES, row)).collect())
            }
            _ => self.stale_index_rows().await,
        }
    }
}

fn references_of_schedule(Schedule { spec, code, .. }: &Schedule) -> Vec<DataUnit> {
    let components = code.components().map(|component| DataUnit::Component(component.digest));
    let folders = spec.inputs.iter().map(|input| DataUnit::DataFolder(input.folder.clone()));
    components.chain(folders).chain(spec.sources().into_iter().map(DataUnit::Job)).collect()
}
