//! Refusing outputs that would overwrite an input, or each other.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use taskbag_system::fs::{FileId, is_device};

use super::staged_file::{resolve, resolve_folder};
use crate::error::Result;
use crate::usage_error;

/// Equal for all spellings of a path, and for all links to a file.
#[derive(PartialEq)]
enum Identity {
    Existing(FileId),
    New(PathBuf),
}

/// The files that a job reads and writes, each with the words that name it in an error.
#[derive(Default)]
pub(crate) struct OverwriteCheck {
    inputs: Vec<(Identity, String)>,
    outputs: Vec<(Identity, String)>,
    output_folders: Vec<(PathBuf, String)>,
    /// The canonical path of every input and output file, which nothing else may be written to or into.
    protected: HashMap<PathBuf, String>,
}

impl OverwriteCheck {
    pub fn add_input(&mut self, label: impl Display, path: &Path) {
        self.inputs.extend(FileId::of(path).map(|id| (Identity::Existing(id), label.to_string())));
        self.protected.extend(path.canonicalize().map(|path| (path, format!("an input ({label})"))));
    }

    /// Returns the folder's canonical path. Fails if it is, or is inside, one of the folders added so far.
    pub fn add_output_folder(&mut self, label: impl Display, path: &Path) -> Result<PathBuf> {
        let target = resolve_folder(path)?;
        self.check_unprotected(&label, &target)?;
        if let Some((_, other)) =
            self.output_folders.iter().find(|(it, _)| it.starts_with(&target) || target.starts_with(it))
        {
            usage_error!("the folders of {other} and {label} overlap: give each a folder of its own");
        }
        self.output_folders.push((target.clone(), label.to_string()));
        Ok(target)
    }

    /// Fails if `target`, a canonical path, is an input or an output file, or is inside an input folder.
    pub fn check_unprotected(&self, label: impl Display, target: &Path) -> Result<()> {
        match target.ancestors().find_map(|ancestor| self.protected.get_key_value(ancestor)) {
            Some((path, what)) => usage_error!(
                "{label} would write to {}, but {} is {what}: put the output somewhere else",
                target.display(),
                path.display()
            ),
            None => Ok(()),
        }
    }

    /// Fails if `path` is one of the files added so far.
    pub fn add_output(&mut self, label: impl Display, path: &Path) -> Result<()> {
        if is_device(path) {
            return Ok(());
        }
        let target = resolve(path)?;
        let id = FileId::of(&target).map_or_else(|| Identity::New(target.clone()), Identity::Existing);
        let path = path.display();
        if let Some((_, input)) = self.inputs.iter().find(|(other, _)| *other == id) {
            usage_error!("{label} would replace {path}, which is an input ({input}): give the output another name");
        }
        if let Some((_, output)) = self.outputs.iter().find(|(other, _)| *other == id) {
            usage_error!("{output} and {label} would both be written to {path}: rename one");
        }
        self.check_unprotected(&label, &target)?;
        self.protected.insert(target, format!("another output ({label})"));
        self.outputs.push((id, label.to_string()));
        Ok(())
    }
}
