//! The paths of a job's input and output files on this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use taskbag_protocol::FileKey;
use taskbag_sandbox::is_extension;
use taskbag_system::fs::is_device;

use super::overwrite::OverwriteCheck;
use super::staged_file::StagedFile;
use crate::error::Result;
use crate::types::job::JobInfo;

/// Where a job's files are on this machine: each output's destination, and each input, which no output may replace.
///
/// It is never kept in the store, because anyone who can write to the store could then choose which files are replaced.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(Role, PathBuf)>", into = "Vec<(Role, PathBuf)>")]
pub struct LocalPaths {
    pub(crate) outputs: BTreeMap<FileKey, PathBuf>,
    /// By option.
    pub(crate) output_folders: BTreeMap<String, PathBuf>,
    /// Files, folders, and the links in those folders.
    pub(crate) inputs: BTreeMap<FileKey, PathBuf>,
    /// The companions that [`redirect`](Self::redirect) put beside a new file. A file that is already there belongs to
    /// something else.
    pub(crate) unnamed: BTreeSet<FileKey>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Role {
    Output(FileKey),
    Input { input: FileKey },
    OutputFolder { output_folder: String },
}

impl From<Vec<(Role, PathBuf)>> for LocalPaths {
    fn from(paths: Vec<(Role, PathBuf)>) -> Self {
        let mut local_paths = Self::default();
        for (role, path) in paths {
            match role {
                Role::Output(key) => local_paths.outputs.insert(key, path),
                Role::Input { input } => local_paths.inputs.insert(input, path),
                Role::OutputFolder { output_folder } => local_paths.output_folders.insert(output_folder, path),
            };
        }
        local_paths
    }
}

impl From<LocalPaths> for Vec<(Role, PathBuf)> {
    fn from(local_paths: LocalPaths) -> Self {
        let outputs = local_paths.outputs.into_iter().map(|(key, path)| (Role::Output(key), path));
        let inputs = local_paths.inputs.into_iter().map(|(input, path)| (Role::Input { input }, path));
        let folders = local_paths.output_folders.into_iter();
        let folders = folders.map(|(output_folder, path)| (Role::OutputFolder { output_folder }, path));
        outputs.chain(inputs).chain(folders).collect()
    }
}

impl LocalPaths {
    pub fn is_empty(&self) -> bool {
        self.outputs.is_empty() && self.output_folders.is_empty() && self.inputs.is_empty()
    }

    /// Sends the output `out`, or else the job's first, to `path`, and its companions beside that.
    pub fn redirect(&mut self, job: &JobInfo, path: &Path) {
        let keys = || job.outputs.iter();
        let Some(main) = keys().find(|key| key.option == "out").or(keys().next()) else { return };
        if job.output_folders.contains(&main.option) {
            self.output_folders.insert(main.option.clone(), path.into());
            return;
        }
        for key in keys().filter(|key| key.option == main.option) {
            // The extension comes from the store, so it must not be able to choose a folder.
            let extension = key.companion.as_ref().filter(|extension| is_extension(extension));
            let destination = extension.map_or(path.into(), |extension| path.with_extension(extension));
            self.outputs.insert(key.clone(), destination);
            if key.companion.is_some() && !path.exists() {
                self.unnamed.insert(key.clone());
            }
        }
    }

    /// Checks, before any work is done, that the outputs can be written and overwrite neither an input nor each other.
    /// `extra` is a further file that the caller will write, with the option that names it.
    pub fn check(&self, extra: Option<(&str, &Path)>) -> Result<()> {
        let outputs = self.outputs.iter().filter(|(key, _)| !self.is_beside_device(key));
        let outputs = outputs.map(|(key, path)| (key.to_string(), path.as_path()));
        let mut overwrites = self.check_against_inputs();
        for (label, path) in outputs.chain(extra.map(|(option, path)| (option.into(), path))) {
            overwrites.add_output(label, path)?;
            if !is_device(path) {
                StagedFile::create(path)?;
            }
        }
        for (option, path) in &self.output_folders {
            overwrites.add_output_folder(format_args!("--{option}"), path)?;
        }
        Ok(())
    }

    /// Checks that a sweep's `results` can be written, and are neither its `items` nor one of the job's files.
    pub fn check_results(&self, items: &Path, results: &Path) -> Result<()> {
        let mut overwrites = OverwriteCheck::default();
        overwrites.add_input("--items", items);
        overwrites.add_output("--results", results)?;
        self.check(Some(("--results", results)))
    }

    /// Adds the files of one step of a pipeline, so that [`check`](Self::check) sets them against the other steps'.
    pub(crate) fn add_step(&mut self, step: &str, paths: &Self, items: Option<PathBuf>, results: Option<PathBuf>) {
        let label = |option: &str| format!("{option} of the step {step}");
        let labelled =
            |(key, path): (&FileKey, &PathBuf)| (FileKey { option: label(&key.option), ..key.clone() }, path.clone());
        self.inputs.extend(paths.inputs.iter().map(labelled));
        self.inputs.extend(items.map(|path| (FileKey::new(&label("items"), None), path)));
        self.outputs.extend(paths.outputs.iter().map(labelled));
        self.outputs.extend(results.map(|path| (FileKey::new(&label("results"), None), path)));
        self.output_folders.extend(paths.output_folders.iter().map(|(option, path)| (label(option), path.clone())));
    }

    pub(crate) fn check_against_inputs(&self) -> OverwriteCheck {
        let mut overwrites = OverwriteCheck::default();
        for (key, path) in &self.inputs {
            overwrites.add_input(key, path);
        }
        overwrites
    }

    /// A device such as `/dev/null` gets no companions.
    pub(crate) fn is_beside_device(&self, key: &FileKey) -> bool {
        key.companion.is_some()
            && self.outputs.get(&FileKey::new(&key.option, None)).is_some_and(|main| is_device(main))
    }
}
