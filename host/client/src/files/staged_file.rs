//! Writing a file so that it appears whole or not at all, and so that a killed process leaves nothing behind.
//!
//! On Linux the file has no name until it is complete. Elsewhere, and on file systems that cannot do that, it has a
//! hidden name and is marked as in use. Each writer deletes the hidden files in its folder that are not.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use taskbag_system::fs::{
    create_unnamed, is_device, link_unnamed, mark_in_use, may_write, persist, remove_unless_in_use,
};
use tempfile::TempPath;

use crate::error::{Context, Result, fail};

const HIDDEN_PREFIX: &str = ".taskbag-";
const HIDDEN_SUFFIX: &str = ".partial";
const HIDDEN_RANDOM_CHARACTERS: usize = 16;
/// The same limit as Linux has.
const MAX_LINKS_FOLLOWED: usize = 40;

/// Writes a file whole or not at all.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let staged = StagedFile::create(path)?;
    staged.file().write_all(bytes).with_context(|| cannot_write(path))?;
    staged.commit()
}

pub(crate) fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// The canonical path of the file that writing to `path` would create or replace. Symbolic links are followed, dangling
/// ones too.
pub(crate) fn resolve(path: &Path) -> Result<PathBuf> {
    let mut target = std::path::absolute(path).with_context(|| cannot_write(path))?;
    for _ in 0..MAX_LINKS_FOLLOWED {
        let (Some(folder), Some(name), false) = (target.parent(), target.file_name(), target.is_dir()) else {
            fail!("{}: it is a folder, so name a file in it", cannot_write(path));
        };
        if !folder.is_dir() {
            fail!("{}: make the folder {} first", cannot_write(path), folder.display());
        }
        match fs::read_link(&target) {
            Ok(link) => target = folder.join(link),
            Err(_) => return Ok(folder.canonicalize().with_context(|| cannot_write(path))?.join(name)),
        }
    }
    fail!("{}: its symbolic links form a loop", cannot_write(path))
}

/// The canonical path of a folder to write into. It need not exist, but must be possible to make.
pub(crate) fn resolve_folder(path: &Path) -> Result<PathBuf> {
    let unwritable = || format!("cannot write into {}", path.display());
    let mut resolved = PathBuf::new();
    for name in std::path::absolute(path).with_context(unwritable)?.components() {
        if name == Component::ParentDir {
            resolved.pop();
            continue;
        }
        resolved.push(name);
        if !matches!(name, Component::Prefix(_)) && resolved.symlink_metadata().is_ok() {
            resolved = resolved.canonicalize().with_context(unwritable)?;
        }
    }
    match resolved.ancestors().find(|ancestor| ancestor.exists()) {
        Some(existing) if !existing.is_dir() => fail!("{}: {} is not a folder", unwritable(), existing.display()),
        Some(existing) if !may_write(existing) => fail!("{}: {} is read-only", unwritable(), existing.display()),
        _ => Ok(resolved),
    }
}

/// A file that takes the place of another on [`commit`](Self::commit). Dropping it discards it.
pub(crate) struct StagedFile {
    path: PathBuf,
    file: File,
    stage: Stage,
}

enum Stage {
    /// The bytes go straight to a device or a pipe.
    Direct,
    Unnamed {
        target: PathBuf,
    },
    Hidden {
        target: PathBuf,
        name: TempPath,
    },
}

impl StagedFile {
    pub fn create(path: &Path) -> Result<Self> {
        if is_device(path) {
            let file = File::options().write(true).open(path).with_context(|| cannot_write(path))?;
            return Ok(Self { path: path.into(), file, stage: Stage::Direct });
        }
        let target = resolve(path)?;
        delete_abandoned_files(folder_of(&target));
        Self::create_at(path, target)
    }

    /// Like [`create`](Self::create), for a `path` that is known to lead to `target`, in a folder that has been cleaned.
    pub fn create_at(path: &Path, target: PathBuf) -> Result<Self> {
        let existing = fs::metadata(&target).ok().map(|metadata| metadata.permissions());
        if let Some(permissions) = &existing {
            check_replaceable(path, permissions)?;
        }
        let folder = folder_of(&target);
        let (file, stage) = match create_unnamed(folder) {
            Some(file) => {
                // It may take a hidden name for an instant.
                mark_in_use(&file).ok();
                (file, Stage::Unnamed { target })
            }
            None => {
                let (file, name) = with_hidden_name(folder, create_in_use).with_context(|| cannot_write(path))?;
                (file, Stage::Hidden { target, name })
            }
        };
        if let Some(permissions) = existing {
            file.set_permissions(permissions).with_context(|| cannot_write(path))?;
        }
        Ok(Self { path: path.into(), file, stage })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn commit(self) -> Result<()> {
        if !matches!(self.stage, Stage::Direct) {
            self.file.sync_data().with_context(|| cannot_write(&self.path))?;
        }
        self.commit_unsynced()
    }

    /// The file is whole if the process is killed, but perhaps not if the machine loses power.
    pub fn commit_unsynced(self) -> Result<()> {
        let Self { path, file, stage } = self;
        let rename = || {
            let (target, name) = match stage {
                Stage::Direct => return Ok(()),
                Stage::Hidden { target, name } => (target, name),
                Stage::Unnamed { target } => {
                    if link_unnamed(&file, &target).is_ok() {
                        return Ok(());
                    }
                    // A link cannot replace a file, so this takes a hidden name for an instant.
                    let ((), name) = with_hidden_name(folder_of(&target), |name| link_unnamed(&file, name))?;
                    (target, name)
                }
            };
            persist(name, &target)
        };
        rename().with_context(|| cannot_write(&path))
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(Path::new("/"))
}

/// A rename needs no permission on the file that it replaces, so the system would not refuse.
pub(crate) fn check_replaceable(path: &Path, permissions: &Permissions) -> Result<()> {
    if permissions.readonly() || !may_write(path) {
        fail!("{}: it is read-only, so choose another name, make it writable or close it", cannot_write(path));
    }
    Ok(())
}

/// Calls `create` with new hidden names until it does not fail with `AlreadyExists`.
fn with_hidden_name<T>(folder: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    let mut names = tempfile::Builder::new();
    names.prefix(HIDDEN_PREFIX).rand_bytes(HIDDEN_RANDOM_CHARACTERS).suffix(HIDDEN_SUFFIX);
    Ok(names.make_in(folder, create)?.into_parts())
}

fn create_in_use(name: &Path) -> io::Result<File> {
    let file = File::create_new(name)?;
    // Where the file system has no locks, nobody else gets one either, and so nobody deletes the file.
    mark_in_use(&file).ok();
    let was_deleted_first = !name.try_exists()?;
    if was_deleted_first { Err(io::ErrorKind::AlreadyExists.into()) } else { Ok(file) }
}

/// Cleans up after killed writers. A file that cannot be deleted is no reason to fail this write.
pub(crate) fn delete_abandoned_files(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let random = name.to_str().and_then(|name| name.strip_prefix(HIDDEN_PREFIX)?.strip_suffix(HIDDEN_SUFFIX));
        if random.is_some_and(|random| random.len() == HIDDEN_RANDOM_CHARACTERS)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
        {
            remove_unless_in_use(&entry.path()).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_hidden_files_of_dead_writers_are_deleted() {
        let folder = tempfile::tempdir().unwrap();
        let (_lock, live) = with_hidden_name(folder.path(), create_in_use).unwrap();
        let (_, abandoned) = with_hidden_name(folder.path(), |name| File::create_new(name)).unwrap();
        let users_own = folder.path().join(".taskbag-config");
        fs::write(&users_own, "").unwrap();
        replace_file(&folder.path().join("out"), b"new").unwrap();
        assert_eq!([live.exists(), abandoned.exists(), users_own.exists()], [true, false, true]);
    }

    #[test]
    #[cfg(unix)]
    fn a_dangling_link_stays_and_its_target_is_written() {
        let folder = tempfile::tempdir().unwrap();
        let link = folder.path().join("link");
        std::os::unix::fs::symlink("target", &link).unwrap();
        replace_file(&link, b"new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(folder.path().join("target")).unwrap(), b"new");
    }
}
