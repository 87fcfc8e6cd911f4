//! `du` and `gc`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use anyhow::{Context as _, Result};
use bytesize::ByteSize;
use taskbag_client::{DiskUsage, DiskUsageKind, JobId};

use crate::args::duration;
use crate::context::Context;
use crate::output::{count, print};
use crate::user_files::saved_paths_folder;

/// The saved paths of a job that is not in this store may belong to another store, so they are kept at least this long.
const MIN_AGE_OF_UNKNOWN_JOB_PATHS: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(clap::Args)]
pub struct Collect {
    /// Delete jobs that ended, and compiled code that was last used, at least this long ago
    #[arg(long, default_value = "30d", value_parser = duration, value_name = "TIME")]
    older_than: Duration,
    /// Show what would be deleted, without deleting it
    #[arg(long)]
    dry_run: bool,
}

pub async fn usage(context: &Context) -> Result<()> {
    let entries = context.client().await?.disk_usage().await?;
    show(context, &entries, "in all")?;
    let mut by_owner = BTreeMap::<_, u64>::new();
    for entry in &entries {
        entry.owner.iter().for_each(|owner| *by_owner.entry(owner).or_default() += entry.bytes);
    }
    if context.json || by_owner.len() < 2 {
        return Ok(());
    }
    by_owner.into_iter().try_for_each(|(owner, bytes)| print(format_args!("{} of {owner}", ByteSize(bytes))))
}

impl Collect {
    pub async fn run(self, context: &Context) -> Result<()> {
        let client = context.client().await?;
        let jobs = client.jobs().await?.iter().map(|job| job.id).collect();
        let mut freed = client.collect_garbage(self.older_than, self.dry_run).await?;
        let removed = freed.iter().filter(|entry| entry.kind == DiskUsageKind::Job);
        let removed = removed.filter_map(|entry| entry.name.parse().ok()).collect();
        freed.extend(self.delete_saved_paths(&jobs, &removed)?);
        show(context, &freed, if self.dry_run { "would be freed" } else { "freed" })
    }

    fn delete_saved_paths(&self, jobs: &BTreeSet<JobId>, removed: &BTreeSet<JobId>) -> Result<Option<DiskUsage>> {
        let Some(Ok(entries)) = saved_paths_folder().map(std::fs::read_dir) else { return Ok(None) };
        let (mut files, mut bytes) = (0, 0);
        for path in entries.flatten().map(|entry| entry.path()) {
            let job = path.file_stem().and_then(|name| name.to_str()?.parse().ok());
            let (Some(job), Ok(metadata)) = (job, path.metadata()) else { continue };
            let age = metadata.modified()?.elapsed().unwrap_or_default();
            if removed.contains(&job)
                || !jobs.contains(&job) && age >= self.older_than.max(MIN_AGE_OF_UNKNOWN_JOB_PATHS)
            {
                if !self.dry_run {
                    std::fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))?;
                }
                files += 1;
                bytes += metadata.len();
            }
        }
        let detail = format!("the output paths of {}", count(files, "job"));
        Ok((files > 0).then(|| DiskUsage::new(DiskUsageKind::Notes, "destinations", bytes, detail)))
    }
}

fn show(context: &Context, entries: &[DiskUsage], total_suffix: &str) -> Result<()> {
    if !entries.is_empty() {
        context.list(entries, ["SIZE", "KIND", "NAME", "OWNER", "DETAIL"], |entry| {
            let owner = entry.owner.as_ref().map(ToString::to_string).unwrap_or_default();
            [ByteSize(entry.bytes).to_string(), entry.kind.to_string(), entry.name.clone(), owner, entry.detail.clone()]
        })?;
    }
    let total = ByteSize(entries.iter().map(|entry| entry.bytes).sum());
    if context.json { Ok(()) } else { print(format_args!("{total} {total_suffix}")) }
}
