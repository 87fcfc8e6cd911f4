//! What commands keep in this user's data folder, such as the local paths of each submitted job.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;
use taskbag_client::{JobId, LocalPaths, replace_file};
use taskbag_system::fs::data_folder;

use crate::output::print_stderr;

const PATHS_EXTENSION: &str = "json";
pub const SWEEP_EXTENSION: &str = "sweep";

/// The folder that has the [`LocalPaths`] of each job that this user submitted, and what `map` saved for its sweeps.
pub fn saved_paths_folder() -> Option<PathBuf> {
    Some(data_folder()?.join("destinations"))
}

pub fn job_file(job: JobId, extension: &str) -> Option<PathBuf> {
    Some(saved_paths_folder()?.join(format!("{job}.{extension}")))
}

pub fn save_job_file(job: JobId, extension: &str, value: &impl Serialize) -> Result<()> {
    let (folder, file) = saved_paths_folder().zip(job_file(job, extension)).context("there is no home folder")?;
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    Ok(replace_file(&file, &serde_json::to_vec(value)?)?)
}

/// Saves the paths for a later `wait`. A failure is only worth a warning.
pub fn remember_paths(job: JobId, paths: &LocalPaths) {
    if !paths.is_empty()
        && let Err(error) = save_paths(job, paths)
    {
        print_stderr(format_args!("warning: `taskbag wait` will not know where the outputs go: {error:#}"));
    }
}

fn save_paths(job: JobId, paths: &LocalPaths) -> Result<()> {
    save_job_file(job, PATHS_EXTENSION, paths)
}

/// Returns no paths unless this user submitted the job on this machine.
pub fn load_paths(job: JobId) -> LocalPaths {
    let saved = job_file(job, PATHS_EXTENSION).and_then(|file| std::fs::read(file).ok());
    saved.and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default()
}

pub fn delete_paths(job: JobId) {
    for file in [PATHS_EXTENSION, SWEEP_EXTENSION].into_iter().filter_map(|extension| job_file(job, extension)) {
        std::fs::remove_file(file).ok();
    }
}
