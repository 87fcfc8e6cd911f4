//! Gathering the files that tasks wrote into the listings of a job's output folders.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};

use super::files::Listing;
use crate::commit::Entry;
use crate::job::READ_AHEAD;
use crate::{Content, Job, JobHandle, Output, Result, State, Target};

/// Fails unless each path is one task's own.
fn listing_of(mut files: Vec<(String, Content)>) -> Result<Listing, String> {
    files.sort_by(|one, other| one.0.cmp(&other.0));
    let mut listing = Listing::default();
    for same_path in files.chunk_by(|one, other| one.0 == other.0) {
        let (path, content) = &same_path[0];
        if same_path.len() > 1 {
            return Err(format!("{} tasks wrote {path:?}, and each file must be left to one task", same_path.len()));
        }
        listing.insert(path.clone(), content.clone())?;
    }
    Ok(listing)
}

impl JobHandle {
    /// Replaces the files of each folder among `outputs` with one stored listing. The inner error fails the job.
    pub(crate) async fn store_listings(&self, outputs: Vec<Output>) -> Result<Result<Vec<Output>, String>> {
        let mut listed = Vec::new();
        let mut folders = BTreeMap::<String, Vec<_>>::new();
        for Output { target, content } in outputs {
            match target {
                Target::FolderFile { option, path, .. } => folders.entry(option).or_default().push((path, content)),
                target => listed.push(Output { target, content }),
            }
        }
        for (option, files) in folders {
            let content = match listing_of(files) {
                Ok(listing) => self.folder().put_listing(&listing).await?,
                Err(why) => return Ok(Err(format!("in --{option}, {why}"))),
            };
            listed.push(Output { target: Target::Folder(option), content });
        }
        Ok(Ok(listed))
    }

    /// The files of the output folder that `option` names. There are none until the job is done.
    pub async fn output_folder(&self, job: &Job, option: &str) -> Result<Listing> {
        let found = job.outputs.iter().find(|output| matches!(&output.target, Target::Folder(it) if it == option));
        match found.filter(|_| job.state == State::Done) {
            Some(output) => self.folder().listing(&output.content).await,
            None => Ok(Listing::default()),
        }
    }

    /// Like [`update_job`](Self::update_job), for a `change` that may finish an open bag. The bag's folders are then
    /// listed first, so that the same write gives it its outputs, or fails it if two items wrote one path.
    pub(crate) async fn update_job_with_folders(
        &self,
        mut change: impl FnMut(&mut Job) -> Result<bool>,
    ) -> Result<Job> {
        // The files of a finished bag depend only on its batches, so its latest batch identifies them.
        let mut outputs_by_batch = BTreeMap::new();
        loop {
            let mut unlisted = None;
            let change_if_listed = |job: &mut Job| {
                unlisted = None;
                let lacks_listings = job.state != State::Done && job.spec.output_folders().next().is_some();
                let is_changed = change(job)?;
                let has_finished = is_changed && job.spec.is_open_bag && job.state == State::Done;
                if has_finished && lacks_listings {
                    let Some(outputs) = outputs_by_batch.get(&job.latest_batch).cloned() else {
                        unlisted = Some(job.clone());
                        return Ok(false);
                    };
                    job.finish(None, outputs, self.pool().env().now());
                }
                Ok(is_changed)
            };
            let job = self.update_job(change_if_listed).await?;
            let Some(bag) = unlisted else { return Ok(job) };
            outputs_by_batch.insert(bag.latest_batch, self.store_listings(self.files_of_items(&bag).await?).await?);
        }
    }

    /// An open bag keeps its commits, so its files are read from those. An item's files count if its latest run
    /// succeeded in all its tasks.
    async fn files_of_items(&self, job: &Job) -> Result<Vec<Output>> {
        let mut by_item = BTreeMap::<Arc<str>, Vec<_>>::new();
        for (id, batch) in self.batches_after(job, None).await? {
            for item in &batch.retried_items {
                by_item.remove(item);
            }
            let mut failed = BTreeSet::new();
            let mut packs = vec![id];
            while !packs.is_empty() {
                let reads = stream::iter(std::mem::take(&mut packs)).map(|pack| self.commit_of(pack));
                let mut commits = reads.buffered(READ_AHEAD);
                while let Some(commit) = commits.try_next().await? {
                    packs.extend(commit.created.iter().map(|created| created.pack.id));
                    for entry in commit.entries {
                        if let Entry::Failed { item, .. } = entry {
                            failed.extend(item);
                        }
                    }
                    for output in commit.outputs {
                        if let Target::FolderFile { item: Some(item), .. } = &output.target {
                            by_item.entry(item.clone()).or_default().push(output);
                        }
                    }
                }
            }
            for item in &failed {
                by_item.remove(item);
            }
        }
        Ok(by_item.into_values().flatten().collect())
    }

    /// The content that is kept when the job's intermediate data is deleted. `None` if a listing is damaged, since it is
    /// then unknown.
    pub(crate) async fn deliverables(&self, job: &Job) -> Result<Option<Content>> {
        let mut kept: Vec<_> = job.result.iter().cloned().collect();
        for Output { target, content } in &job.outputs {
            kept.push(content.clone());
            if let Target::Folder(_) = target {
                let Some(listing) = self.pool().skip_damaged(self.folder().listing(content).await)? else {
                    return Ok(None);
                };
                kept.push(listing.concatenated());
            }
        }
        Ok(Some(kept.into_iter().collect()))
    }
}
