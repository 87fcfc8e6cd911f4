//! Finding a job's outputs in the store.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use futures::{StreamExt, TryStreamExt};
use taskbag_protocol::{Content, Job, JobHandle, State, Target};

use crate::error::{Error, Result};
use crate::files::local_paths::LocalPaths;
use crate::transfer::outputs::JobOutput;
use crate::transfer::upload::FileEntry;

/// Every output that the job's options name, with its bytes. Those that the job wrote come first, in that order.
pub async fn stored_outputs(handle: &JobHandle, job: &Job) -> Result<Vec<(JobOutput, Content)>> {
    let mut outputs = Vec::new();
    for declared in &job.spec.outputs {
        let (key, target) = (&declared.key, Target::File(declared.key.clone()));
        let position = job.outputs.iter().position(|output| output.target == target);
        let (mut content, mut files) = (position.map(|position| job.outputs[position].content.clone()), None);
        if declared.is_folder && job.state == State::Done {
            let listing = handle.output_folder(job, &key.option).await?;
            let entries = listing.iter().map(|(path, content)| FileEntry { path: path.into(), bytes: content.size() });
            (content, files) = (Some(listing.concatenated()), Some(entries.collect()));
        }
        let (option, companion, name) = (key.option.clone(), key.companion.clone(), declared.name.clone());
        let output = JobOutput { option, companion, name, bytes: content.as_ref().map(Content::size), files };
        outputs.push((position.unwrap_or(usize::MAX), output, content.unwrap_or_default()));
    }
    outputs.sort_by_key(|(position, ..)| *position);
    Ok(outputs.into_iter().map(|(_, output, content)| (output, content)).collect())
}

pub(crate) async fn download_outputs(handle: &JobHandle, paths: &LocalPaths, folder: &Path) -> Result<Vec<PathBuf>> {
    let stored = stored_outputs(handle, &handle.job().await?).await?;
    let contents: BTreeMap<_, _> = stored.iter().map(|(output, content)| (output.key(), content.clone())).collect();
    let outputs: Vec<_> = stored.into_iter().map(|(output, _)| output).collect();
    let read = |output: &JobOutput| {
        handle.folder().reader(contents[&output.key()].clone()).stream(0..u64::MAX).map_err(Error::from).boxed()
    };
    paths.download(&outputs, &read, folder).await
}
