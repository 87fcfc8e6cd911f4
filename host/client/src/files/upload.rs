//! Uploading files from this machine to the store.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use futures::{StreamExt, stream};
use taskbag_protocol::{Content, Folder, PART_BYTES};
use taskbag_system::fs::FileVersion;

use super::in_place::InputMode;
use crate::error::{Context, Result, fail};
use crate::usage_error;

/// A file on this machine, with its companions by extension.
pub(crate) struct FileSet {
    pub main: PathBuf,
    pub companions: BTreeMap<String, PathBuf>,
}

impl FileSet {
    /// Returns the content of the main file and of each companion. Fails if any of them changes meanwhile, since the
    /// upload could then mix two versions.
    pub async fn upload(&self, folder: &Folder, mode: InputMode) -> Result<(Content, BTreeMap<String, Content>)> {
        let paths = [&self.main].into_iter().chain(self.companions.values());
        let versions: Vec<_> = paths.map(|path| (path, FileVersion::of(path))).collect();
        let main = upload_file(folder, &self.main, mode).await?;
        let mut companions = BTreeMap::new();
        for (extension, path) in &self.companions {
            companions.insert(extension.clone(), upload_file(folder, path, mode).await?);
        }
        for (path, version) in versions {
            if FileVersion::of(path) != version {
                fail!("{}", changed_during_upload(path));
            }
        }
        Ok((main, companions))
    }
}

pub(crate) fn changed_during_upload(path: &Path) -> String {
    format!("{} changed while it was being uploaded: try again when nothing is writing to it", path.display())
}

async fn upload_file(folder: &Folder, path: &Path, mode: InputMode) -> Result<Content> {
    if let Some(link) = mode.link_to(path) {
        return Ok(link.store(folder).await?);
    }
    let unreadable = || format!("cannot read {}", path.display());
    let file = tokio::fs::File::open(path).await.with_context(unreadable)?.into_std().await;
    upload_stream(folder, Box::new(file), path).await
}

/// `path` names the source in errors.
pub(super) async fn upload_stream(folder: &Folder, source: Box<dyn Read + Send>, path: &Path) -> Result<Content> {
    let unreadable = || format!("cannot read {}", path.display());
    let pieces = stream::try_unfold(source, |mut file| async move {
        let read_piece = move || {
            let mut piece = Vec::with_capacity(PART_BYTES);
            file.by_ref().take(PART_BYTES as u64).read_to_end(&mut piece).map(|_| (Bytes::from(piece), file))
        };
        let (piece, file) = tokio::task::spawn_blocking(read_piece).await?.with_context(unreadable)?;
        Ok((!piece.is_empty()).then_some((piece, file)))
    });
    folder.put_all(pieces.boxed()).await
}

pub(crate) fn file_name(path: &Path) -> Result<String> {
    match path.file_name().filter(|_| !path.as_os_str().to_string_lossy().ends_with(std::path::is_separator)) {
        Some(name) => Ok(name.to_string_lossy().into_owned()),
        None => usage_error!("{:?} does not name a file", path.display().to_string()),
    }
}

/// The last name in a folder's path, which may be `.` or end in a slash.
pub(crate) fn folder_name(path: &Path) -> String {
    let path = if path.file_name().is_some() { path.into() } else { path.canonicalize().unwrap_or_default() };
    path.file_name().map_or("folder".into(), |name| name.to_string_lossy().into_owned())
}

/// The files that differ from `path` in their extension alone, by that extension in lower case.
///
/// `a.xsd` also counts as beside `a.gml.gz`, unless there is an `a.gml.xsd`.
pub(crate) fn companions_beside(path: &Path, is_wanted: impl Fn(&str) -> bool) -> BTreeMap<String, PathBuf> {
    let folder = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut files: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    files.sort();
    let (stem, mut companions) = (path.file_stem().unwrap_or_default(), BTreeMap::new());
    let is_compressed = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let inner_stem = Path::new(stem).file_stem().filter(|_| is_compressed);
    // The closest match comes last, and so wins.
    for (stem, exactly) in inner_stem.into_iter().chain([stem]).flat_map(|stem| [(stem, false), (stem, true)]) {
        let is_beside = |file: &&PathBuf| {
            let own = file.file_stem().unwrap_or_default();
            (own == stem || !exactly && own.eq_ignore_ascii_case(stem)) && file.file_name() != path.file_name()
        };
        for file in files.iter().filter(is_beside).filter(|file| file.is_file()) {
            let extension = file.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
            if is_wanted(&extension) {
                companions.insert(extension, file.clone());
            }
        }
    }
    companions
}
