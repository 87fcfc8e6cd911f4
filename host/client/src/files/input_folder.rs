//! Finding the files of a folder on this machine, and uploading them into blobs that they share.

use std::fs::File;
use std::io::{self, Read, Take};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use taskbag_protocol::{FilePattern, Folder, Listing, MAX_FOLDER_FILES, check_path};
use taskbag_system::fs::FileVersion;
use walkdir::WalkDir;

use super::in_place::InputMode;
use super::upload::{changed_during_upload, upload_stream};
use crate::error::{Context, Error, Result, invalid_input};

/// The regular files in a folder and below it. Symbolic links are followed.
pub(crate) struct InputFolder {
    pub root: PathBuf,
    /// Sorted by path.
    pub files: Vec<FoundFile>,
    /// The paths of the links that were followed.
    pub links: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct FoundFile {
    pub path: String,
    pub version: FileVersion,
}

impl InputFolder {
    /// Refuses whatever `pattern` selects that cannot be uploaded, instead of leaving it out.
    pub fn scan(root: &Path, pattern: &FilePattern) -> Result<Self> {
        let mut folder = Self { root: root.into(), files: Vec::new(), links: Vec::new() };
        let relative =
            |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace(MAIN_SEPARATOR, "/");
        for entry in WalkDir::new(root).follow_links(true).min_depth(1) {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => match error.path().filter(|path| path.is_symlink() && !path.exists()) {
                    Some(link) if !pattern.matches(&relative(link)) => continue,
                    Some(link) => invalid_input!("{} is a link to nothing: remove it", link.display()),
                    None => invalid_input!("cannot read {}: {error}", root.display()),
                },
            };
            let path = relative(entry.path());
            let is_folder = entry.file_type().is_dir();
            if !is_folder && !pattern.matches(&path) {
                continue;
            }
            if entry.path_is_symlink() {
                folder.links.push(path.clone());
            }
            if !is_folder {
                folder.add(path, entry.path())?;
            }
        }
        folder.files.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(folder)
    }

    fn add(&mut self, path: String, full_path: &Path) -> Result<()> {
        if self.root.join(&path) != full_path {
            invalid_input!("the name of {full_path:?} is not UTF-8: rename it");
        }
        check_path(&path).map_err(Error::InvalidInput).with_context(|| self.root.display())?;
        if self.files.len() >= MAX_FOLDER_FILES {
            invalid_input!("{} has more than {MAX_FOLDER_FILES} files: divide them among jobs", self.root.display());
        }
        let Some(version) = FileVersion::of(full_path) else {
            invalid_input!("{} is a pipe, a socket or a device, and not a file: move it away", full_path.display());
        };
        self.files.push(FoundFile { path, version });
        Ok(())
    }

    pub async fn upload(&self, folder: &Folder, mode: InputMode) -> Result<Listing> {
        let (mut uploaded, mut linked) = (Vec::new(), Vec::new());
        for file in &self.files {
            match mode.link_to(&self.root.join(&file.path)) {
                Some(link) => linked.push((file.path.clone(), link)),
                None => uploaded.push(file.clone()),
            }
        }
        let sizes = uploaded.iter().map(|file| (file.path.clone(), file.version.size)).collect();
        let all = Concatenation { root: self.root.clone(), files: uploaded.into_iter(), current: None };
        let content = upload_stream(folder, Box::new(all), &self.root).await?;
        let mut listing = Listing::of_concatenated(sizes, &content).map_err(Error::InvalidInput)?;
        for (path, link) in linked {
            listing.insert(path, link.store(folder).await?).map_err(Error::InvalidInput)?;
        }
        Ok(listing)
    }
}

/// Reads files one after another. Fails if one is not as it was when it was found.
struct Concatenation {
    root: PathBuf,
    files: std::vec::IntoIter<FoundFile>,
    current: Option<(FoundFile, Take<File>)>,
}

impl Read for Concatenation {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let naming = |found: &FoundFile, error| io::Error::other(format!("{}: {error}", found.path));
        loop {
            if let Some((found, file)) = &mut self.current {
                let count = file.read(buffer).map_err(|error| naming(found, error))?;
                if count > 0 || buffer.is_empty() {
                    return Ok(count);
                }
                let path = self.root.join(&found.path);
                if file.limit() > 0 || FileVersion::of(&path).as_ref() != Some(&found.version) {
                    return Err(io::Error::other(changed_during_upload(&path)));
                }
            }
            self.current = None;
            let Some(found) = self.files.next() else { return Ok(0) };
            let file = File::open(self.root.join(&found.path)).map_err(|error| naming(&found, error))?;
            let size = found.version.size;
            self.current = Some((found, file.take(size)));
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::ffi::OsStr;
    use std::fs;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::symlink;

    use taskbag_protocol::{Env, Pool};
    use taskbag_storage::Store;

    use super::*;

    #[tokio::test]
    async fn small_files_share_one_blob_unless_one_changes() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("d")).unwrap();
        for (path, text) in [("d/b", "two"), ("d.a", "one"), ("empty", "")] {
            fs::write(root.path().join(path), text).unwrap();
        }
        symlink("d", root.path().join("link")).unwrap();
        let found = InputFolder::scan(root.path(), &FilePattern::default()).unwrap();
        let pool = Pool::new(Store::in_memory(), Env::system());
        let listing = found.upload(&pool.folder("f"), InputMode::Copied).await.unwrap();
        assert_eq!(Vec::from_iter(listing.iter().map(|(path, _)| path)), ["d.a", "d/b", "empty", "link/b"]);
        assert_eq!(pool.folder("f").get(listing.get("link/b").unwrap()).await.unwrap(), "two");
        assert_eq!(pool.store().blobs.list("").await.unwrap().len(), 1);

        fs::write(root.path().join("empty"), "grown").unwrap();
        let error = found.upload(&pool.folder("f"), InputMode::Copied).await.unwrap_err();
        assert!(error.to_string().contains("empty changed while"), "{error}");
    }

    #[test]
    fn what_cannot_be_uploaded_is_named_unless_the_pattern_leaves_it_out() {
        let refusal = |make: fn(&Path), pattern| {
            let root = tempfile::tempdir().unwrap();
            make(root.path());
            InputFolder::scan(root.path(), &FilePattern::parse(pattern).unwrap()).err().map(|error| error.to_string())
        };
        let dangling: fn(&Path) = |root| symlink("nowhere", root.join("odd")).unwrap();
        let device: fn(&Path) = |root| symlink("/dev/null", root.join("odd")).unwrap();
        let latin1: fn(&Path) = |root| fs::write(root.join(OsStr::from_bytes(b"odd\xe9")), "").unwrap();
        for (make, fault) in [(dangling, "link to nothing"), (device, "not a file"), (latin1, "not UTF-8")] {
            let message = refusal(make, "*").unwrap();
            assert!(message.contains(fault) && message.contains("odd"), "{message}");
            assert_eq!(refusal(make, "*.csv"), None);
        }
        assert!(refusal(|root| symlink(".", root.join("odd")).unwrap(), "*").unwrap().contains("loop"));
    }
}
