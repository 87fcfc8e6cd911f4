//! The files and folders that a new job's options name.

use std::collections::BTreeSet;
use std::path::{Path, absolute};

use serde_json::{Map, Value};
use taskbag_protocol::{
    DATA_SCHEME, DataSet, FileKey, FilePattern, Folder, JOB_SCHEME, JobHandle, OutputFile, Pool, Spec,
};
use taskbag_sandbox::{Manifest, OptionKind, OptionSpec};
use taskbag_system::fs::is_device;

use crate::error::{Context, Result, invalid_input};
use crate::files::in_place::InputMode;
use crate::files::input_folder::InputFolder;
use crate::files::local_paths::LocalPaths;
use crate::files::upload::{FileSet, companions_beside, file_name, folder_name};
use crate::usage_error;

#[derive(Default)]
pub(crate) struct JobFiles {
    /// Each option that names a data set, and that name.
    pub data_sets: Vec<(OptionSpec, String)>,
    /// Each option that names another job's output, and that `JOB/OPTION`.
    pub job_outputs: Vec<(OptionSpec, String)>,
    /// Each option that names a file on this machine.
    pub uploads: Vec<(String, FileSet)>,
    /// Each option that names a folder on this machine.
    pub folder_uploads: Vec<(String, InputFolder)>,
    pub outputs: Vec<OutputFile>,
    /// Empty unless the request may use this machine's files.
    pub local_paths: LocalPaths,
}

impl JobFiles {
    /// Also replaces each path in `options` with its file name, so that the plugin learns nothing about this machine.
    /// Of an input folder, only the files that `pattern` selects are taken.
    pub fn from_options(
        manifest: &Manifest,
        options: &mut Map<String, Value>,
        is_local: bool,
        pattern: &FilePattern,
    ) -> Result<Self> {
        let mut files = Self::default();
        for option in &manifest.options {
            let Some(Value::String(given)) = options.get_mut(&option.name) else { continue };
            let is_input = matches!(option.kind, OptionKind::Input | OptionKind::InputFolder);
            if let Some(reference) = given.strip_prefix(JOB_SCHEME).filter(|_| is_input) {
                files.job_outputs.push((option.clone(), reference.into()));
                continue;
            }
            let path = Path::new(given);
            *given = match (option.kind, given.strip_prefix(DATA_SCHEME)) {
                (OptionKind::Input | OptionKind::InputFolder, Some(name)) => {
                    files.data_sets.push((option.clone(), name.into()));
                    continue;
                }
                (OptionKind::Input | OptionKind::InputFolder, None) if is_local => {
                    files.add_input(option, path, pattern)?
                }
                (OptionKind::Input | OptionKind::InputFolder, None) => {
                    usage_error!(
                        "--{} must name a stored data set, as {DATA_SCHEME}NAME, or an output, as {JOB_SCHEME}JOB/OPTION",
                        option.name
                    )
                }
                (OptionKind::Output, _) => files.add_output(option, path, is_local)?,
                (OptionKind::OutputFolder, _) => files.add_output_folder(option, path, is_local)?,
                _ => continue,
            };
        }
        files.local_paths.check(None)?;
        files.check_output_names_differ()?;
        Ok(files)
    }

    /// Pins the data sets for `handle`'s job, and lists them in `spec`. The folder of each pin is added to `pinned`, even
    /// if this fails.
    pub async fn pin_data_sets(&self, handle: &JobHandle, spec: &mut Spec, pinned: &mut Vec<String>) -> Result<()> {
        for (option, name) in &self.data_sets {
            let data_set = handle.pin_data_set(name).await?;
            pinned.push(data_set.folder.clone());
            read_data_set(spec, option, data_set)?;
        }
        Ok(())
    }

    /// Lists the data sets in `spec`, without keeping them from being deleted.
    pub async fn look_up_data_sets(&self, pool: &Pool, spec: &mut Spec) -> Result<()> {
        for (option, name) in &self.data_sets {
            read_data_set(spec, option, pool.data_set(name).await?)?;
        }
        Ok(())
    }

    /// Uploads this machine's files into `folder`, and lists them in `spec`.
    pub async fn upload(&self, folder: &Folder, spec: &mut Spec, mode: InputMode) -> Result<()> {
        for (option, files) in &self.uploads {
            let (main, companions) = files.upload(folder, mode).await?;
            spec.read_file(option, folder.path(), main, companions);
        }
        for (option, files) in &self.folder_uploads {
            let listing = folder.put_listing(&files.upload(folder, mode).await?).await?;
            spec.read_folder(option, folder.path(), listing);
        }
        Ok(())
    }

    /// Like the other `add` methods, returns the name that the plugin gets.
    fn add_input(&mut self, option: &OptionSpec, path: &Path, pattern: &FilePattern) -> Result<String> {
        let unreadable = || format!("cannot read {}, given as --{}", path.display(), option.name);
        let is_folder = path.metadata().with_context(unreadable)?.is_dir();
        check_kind(option, is_folder, &path.display().to_string())?;
        self.local_paths.inputs.insert(FileKey::new(&option.name, None), absolute(path)?);
        if is_folder {
            let files = InputFolder::scan(path, pattern)?;
            for link in &files.links {
                let key = FileKey::new(&format!("{}/{link}", option.name), None);
                self.local_paths.inputs.insert(key, absolute(path.join(link))?);
            }
            self.folder_uploads.push((option.name.clone(), files));
            return Ok(folder_name(path));
        }
        let name = file_name(path)?;
        let is_listed = |extension: &str| option.companions_of(&name).any(|it| it.eq_ignore_ascii_case(extension));
        let files = FileSet { main: path.into(), companions: companions_beside(path, is_listed) };
        for (extension, path) in &files.companions {
            self.local_paths.inputs.insert(FileKey::new(&option.name, Some(extension)), absolute(path)?);
        }
        self.uploads.push((option.name.clone(), files));
        Ok(name)
    }

    fn add_output_folder(&mut self, option: &OptionSpec, path: &Path, is_local: bool) -> Result<String> {
        if path.as_os_str().is_empty() || !is_local && path.file_name().is_none() {
            usage_error!("--{} needs the name of a folder", option.name);
        }
        let name = folder_name(path);
        self.outputs.push(OutputFile { key: FileKey::new(&option.name, None), name: name.clone(), is_folder: true });
        if is_local {
            self.local_paths.output_folders.insert(option.name.clone(), absolute(path)?);
        }
        Ok(name)
    }

    fn add_output(&mut self, option: &OptionSpec, path: &Path, is_local: bool) -> Result<String> {
        let name = file_name(path)?;
        for extension in [None].into_iter().chain(option.companions_of(&name).map(Some)) {
            let key = FileKey::new(&option.name, extension);
            let path = extension.map_or(path.into(), |extension| path.with_extension(extension));
            self.outputs.push(OutputFile { key: key.clone(), name: file_name(&path)?, is_folder: false });
            if is_local {
                self.local_paths.outputs.insert(key, absolute(path)?);
            }
        }
        Ok(name)
    }

    /// Over HTTP an output is fetched by its name alone.
    fn check_output_names_differ(&self) -> Result<()> {
        let is_discarded =
            |option| self.local_paths.outputs.get(&FileKey::new(option, None)).is_some_and(|it| is_device(it));
        let mut kept = self.outputs.iter().filter(|output| !is_discarded(&output.key.option));
        let mut names = BTreeSet::new();
        if let Some(OutputFile { key, name, .. }) = kept.find(|output| !names.insert(&output.name)) {
            usage_error!("{key} and another output would both be named {name}: rename one");
        }
        Ok(())
    }
}

pub(super) fn check_kind(option: &OptionSpec, is_folder: bool, given: &str) -> Result<()> {
    match (is_folder, option.kind) {
        (true, _) if !option.reads_folder() => {
            invalid_input!("cannot read {given}, given as --{}: it is a folder", option.name)
        }
        (false, OptionKind::InputFolder) => invalid_input!("--{} takes a folder, and {given} is a file", option.name),
        _ => Ok(()),
    }
}

fn read_data_set(spec: &mut Spec, option: &OptionSpec, data_set: DataSet) -> Result<()> {
    check_kind(option, data_set.folder_size.is_some(), &format!("{DATA_SCHEME}{}", data_set.name))?;
    spec.read_data_set(&option.name, data_set);
    Ok(())
}
