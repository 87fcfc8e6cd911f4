//! Measuring what takes up space, and collecting garbage.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use taskbag_protocol::{DataUnit, Garbage, GarbageKind, StoredData};

use super::store_client::StoreClient;
use crate::error::{Context, Result};
use crate::types::disk_usage::{DiskUsage, DiskUsageKind};

impl DiskUsage {
    fn of_unit(unit: &DataUnit, bytes: u64, names: &BTreeMap<DataUnit, String>) -> Self {
        let (kind, name, default_detail) = match unit {
            DataUnit::Job(job) => (DiskUsageKind::Job, job.to_string(), "being submitted, or left over"),
            DataUnit::DataFolder(folder) => (DiskUsageKind::Data, folder.clone(), "being stored, or no longer named"),
            DataUnit::Component(digest) => (DiskUsageKind::Component, format!("{digest:.16}"), "run from a file"),
            DataUnit::Pool => (DiskUsageKind::Records, "pool".into(), "of jobs, plugins and workers"),
        };
        Self::new(kind, name, bytes, names.get(unit).map_or(default_detail, String::as_str))
    }
}

impl From<Garbage> for DiskUsage {
    fn from(Garbage { kind, bytes }: Garbage) -> Self {
        match kind {
            GarbageKind::OldJob { job, .. } => Self::new(DiskUsageKind::Job, job, bytes, "ended long enough ago"),
            GarbageKind::Leftovers(job) => {
                Self::new(DiskUsageKind::Leftovers, job, bytes, "left by a process that was killed")
            }
            GarbageKind::DataFolder(folder) => {
                Self::new(DiskUsageKind::Data, folder, bytes, "no data set or job names it")
            }
            GarbageKind::Component(digest) => {
                Self::new(DiskUsageKind::Component, format!("{digest:.16}"), bytes, "no plugin or job names it")
            }
            GarbageKind::IndexRows => Self::new(DiskUsageKind::Records, "keys", bytes, "of jobs that do not exist"),
            GarbageKind::OldChanges => Self::new(DiskUsageKind::Records, "changes", bytes, "made long enough ago"),
            GarbageKind::Upload(upload) => Self::new(DiskUsageKind::Records, upload.folder, bytes, "an expired upload"),
            GarbageKind::RateLimits => {
                Self::new(DiskUsageKind::Records, "rate-limits", bytes, "of sites no longer visited")
            }
        }
    }
}

impl StoreClient {
    pub(super) async fn measure_disk_usage(&self) -> Result<Vec<DiskUsage>> {
        let stored = self.pool.data_by_unit().await?;
        let names = self.unit_names().await?;
        let mut users = self.pool.users_by_data().await?;
        let describe = |(unit, data): (&DataUnit, &StoredData)| DiskUsage {
            owner: users.remove(unit),
            ..DiskUsage::of_unit(unit, data.bytes(), &names)
        };
        let mut used: Vec<_> = stored.iter().map(describe).collect();
        used.extend(cache_entry(self.sandbox.cache_usage(Duration::ZERO))?);
        used.retain(|entry| self.caller.sees_everything() || entry.owner.as_ref() == Some(self.caller.name()));
        used.sort_by_key(|entry| Reverse(entry.bytes));
        Ok(used)
    }

    pub(super) async fn free_disk_space(&self, age: Duration, is_dry_run: bool) -> Result<Vec<DiskUsage>> {
        let mut found = self.pool.find_garbage(age).await?;
        // Orphans go first, because removing a job starts with a write, which needs room on a full disk.
        found.sort_by_key(|garbage| matches!(garbage.kind, GarbageKind::OldJob { .. }));
        let cache = if is_dry_run { self.sandbox.cache_usage(age) } else { self.sandbox.prune_cache(age) };
        let mut freed = Vec::from_iter(cache_entry(cache)?);
        for garbage in found {
            if is_dry_run || self.pool.collect(&garbage.kind).await? {
                freed.push(garbage.into());
            }
        }
        freed.sort_by_key(|entry| Reverse(entry.bytes));
        Ok(freed)
    }

    async fn unit_names(&self) -> Result<BTreeMap<DataUnit, String>> {
        let mut names = BTreeMap::new();
        for job in self.pool.jobs().await? {
            names.insert(DataUnit::Job(job.id), format!("{}, {}", job.code.plugin.label, job.state));
        }
        for schedule in self.pool.schedules().await? {
            let folders = schedule.spec.inputs.into_iter().map(|input| DataUnit::DataFolder(input.folder));
            names.extend(folders.map(|folder| (folder, format!("the schedule {}", schedule.name))));
        }
        for data_set in self.pool.data_sets().await? {
            names.insert(DataUnit::DataFolder(data_set.folder), format!("data:{}", data_set.name));
        }
        for history in self.pool.plugins().await? {
            for (number, version) in (1..).zip(&history.versions) {
                names.insert(DataUnit::Component(version.digest), format!("{}@{number}", history.name));
            }
        }
        Ok(names)
    }
}

fn cache_entry(usage: std::io::Result<taskbag_sandbox::CacheUsage>) -> Result<Option<DiskUsage>> {
    let usage = usage.with_context(|| "cannot go through the cache of compiled code")?;
    Ok((usage.files > 0).then(|| DiskUsage::new(DiskUsageKind::Cache, "compiled-code", usage.bytes, "on this machine")))
}
