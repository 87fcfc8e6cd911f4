//! A job's outputs on their way to files. Each appears whole or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use taskbag_bag::{Bag, Content, FileKey, Job, Target};
use tempfile::NamedTempFile;
use tokio::sync::mpsc;

use crate::mistake;

/// Where on this machine each output goes. It is never kept in the store, which others can write to.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(FileKey, PathBuf)>", into = "Vec<(FileKey, PathBuf)>")]
pub struct Destinations {
    pub(crate) paths: BTreeMap<FileKey, PathBuf>,
}

impl From<Vec<(FileKey, PathBuf)>> for Destinations {
    fn from(paths: Vec<(FileKey, PathBuf)>) -> Self {
        Self { paths: paths.into_iter().collect() }
    }
}

impl From<Destinations> for Vec<(FileKey, PathBuf)> {
    fn from(destinations: Destinations) -> Self {
        destinations.paths.into_iter().collect()
    }
}

impl Destinations {
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// Sends the job's first output to `path`, and its companions beside that.
    pub fn redirect(&mut self, job: &Job, path: &Path) {
        let first = job.spec.outputs.iter().find(|output| output.key.option == "out").or(job.spec.outputs.first());
        for output in
            job.spec.outputs.iter().filter(|output| Some(&output.key.option) == first.map(|it| &it.key.option))
        {
            let beside = output.key.companion.as_ref().filter(|ending| ending.chars().all(char::is_alphanumeric));
            self.paths.insert(output.key.clone(), beside.map_or(path.into(), |ending| path.with_extension(ending)));
        }
    }

    /// Finds out before the work is done whether its outputs could be written.
    pub(crate) fn check(&self) -> Result<()> {
        let mut seen = BTreeSet::new();
        for (key, path) in &self.paths {
            if !seen.insert(path) {
                mistake!("{key} and another output would both be written to {}: rename one", path.display());
            }
            if !is_device(path) {
                Staged::begin(path)?;
            }
        }
        Ok(())
    }

    /// Writes every output of a job that is done, and gives their paths. One with no destination goes by its name into
    /// `folder`. No file is replaced until all have been fetched.
    pub async fn deliver(&self, bag: &Bag, job: &Job, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut staged = Vec::new();
        for output in &job.outputs {
            let Target::File(key) = &output.target else { continue };
            let path = match self.paths.get(key) {
                Some(path) => path.clone(),
                None => folder.join(safe_name(job, key)?),
            };
            let main = self.paths.get(&FileKey::new(&key.option, None));
            if key.companion.is_none() || !main.is_some_and(|main| is_device(main)) {
                staged.push((key.companion.is_none(), Staged::fetch(bag, &output.content, &path).await?, path));
            }
        }
        // Whoever sees a new main file then finds its companions ready.
        staged.sort_by_key(|(is_main, ..)| *is_main);
        let paths = staged.into_iter().map(|(_, file, path)| file.finish(&path).map(|()| path));
        Ok(paths.collect::<Result<Vec<_>>>()?.into_iter().rev().collect())
    }
}

/// Writes a file whole or not at all.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let staged = Staged::begin(path)?;
    staged.file().write_all(bytes).with_context(|| unwritable(path))?;
    staged.finish(path)
}

fn safe_name<'a>(job: &'a Job, key: &FileKey) -> Result<&'a str> {
    let name = job.spec.outputs.iter().find(|output| output.key == *key).map_or("", |output| &output.name);
    let is_plain = Path::new(name).file_name().is_some_and(|plain| plain == name) && !name.starts_with('.');
    ensure!(is_plain, "job {} names {key} {name:?}, which is no plain file name: choose one with --out", job.id);
    Ok(name)
}

/// Such as `/dev/null` or a pipe, which is written to and never replaced.
fn is_device(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn unwritable(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Sets the disk to work now, so that the sync at the end has little to wait for. It is only advice.
fn start_flushing(_file: &File) {
    #[cfg(target_os = "linux")]
    rustix::fs::fadvise(_file, 0, None, rustix::fs::Advice::DontNeed).ok();
}

enum Staged {
    Beside { file: NamedTempFile, target: PathBuf },
    Device(File),
}

impl Staged {
    fn begin(path: &Path) -> Result<Self> {
        if path.is_dir() {
            bail!("{}: it is a folder, so name a file in it", unwritable(path));
        }
        if is_device(path) {
            return File::options().write(true).open(path).map(Self::Device).with_context(|| unwritable(path));
        }
        // A link stays, and the file that it points at is replaced.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(Path::new("."));
        ensure!(folder.is_dir(), "{}: make the folder {} first", unwritable(path), folder.display());
        let create = |path: &Path| File::create_new(path);
        let file =
            tempfile::Builder::new().prefix(".taskbag-").make_in(folder, create).with_context(|| unwritable(path))?;
        if let Ok(existing) = fs::metadata(&target) {
            file.as_file().set_permissions(existing.permissions()).with_context(|| unwritable(path))?;
        }
        Ok(Self::Beside { file, target })
    }

    async fn fetch(bag: &Bag, content: &Content, path: &Path) -> Result<Self> {
        let (staged, (sender, mut fetched)) = (Self::begin(path)?, mpsc::channel::<Bytes>(2));
        // The staged file stays here, so that a failure or Ctrl-C removes it before the process ends.
        let mut file = staged.file().try_clone().with_context(|| unwritable(path))?;
        let writing = tokio::task::spawn_blocking(move || {
            while let Some(piece) = fetched.blocking_recv() {
                file.write_all(&piece)?;
                start_flushing(&file);
            }
            std::io::Result::Ok(())
        });
        let mut pieces = std::pin::pin!(bag.folder().reader(content.clone()).stream(0..u64::MAX));
        while let Some(piece) = pieces.try_next().await? {
            if sender.send(piece).await.is_err() {
                break;
            }
        }
        drop(sender);
        writing.await?.with_context(|| unwritable(path))?;
        Ok(staged)
    }

    fn file(&self) -> &File {
        match self {
            Self::Beside { file, .. } => file.as_file(),
            Self::Device(file) => file,
        }
    }

    fn finish(self, path: &Path) -> Result<()> {
        let Self::Beside { file, target } = self else { return Ok(()) };
        file.as_file().sync_data().and_then(|()| Ok(file.persist(target)?)).map(drop).with_context(|| unwritable(path))
    }
}
