//! A job's specification, of which only the limits can change once it has started, and its code, which a swap can
//! replace.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Content, Digest, JobId, Timestamp, UserName};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Spec {
    /// The user who submitted the job.
    #[serde(default)]
    pub owner: UserName,
    /// The plugin's options, as a JSON object.
    pub options: String,
    pub inputs: Vec<Input>,
    pub outputs: Vec<OutputFile>,
    pub limits: Limits,
    pub grants: Grants,
    /// Only workers of this group take the job's tasks.
    pub group: Option<String>,
    /// Workers serve higher priorities first.
    pub priority: i32,
    pub seed: u64,
    /// Whether intermediate data is kept after the job has ended.
    pub keep: bool,
    /// An open bag has no first task. Its tasks are added from outside, and may fail without failing the job.
    pub is_open_bag: bool,
    /// The user's name for the job. Several jobs may have the same one.
    #[serde(default)]
    pub name: Option<String>,
    /// Whether the job runs a WASI command, as an open bag whose items are the files of a folder.
    #[serde(default)]
    pub runs_command: bool,
    /// The name of the data set that each of these options reads.
    #[serde(default)]
    pub data_sets: BTreeMap<String, String>,
    /// The inputs that are other jobs' outputs. They are added to `inputs` when the job starts.
    #[serde(default)]
    pub chained: Vec<ChainedInput>,
    /// Further jobs that must succeed before this one starts.
    #[serde(default)]
    pub after: Vec<JobId>,
    /// The open bag whose results are this one's items.
    #[serde(default)]
    pub items_from: Option<JobId>,
    #[serde(default)]
    pub not_before: Option<Timestamp>,
    /// Whether the job takes the outcomes of earlier jobs, and offers its own to later ones.
    #[serde(default)]
    pub reuse: bool,
    /// The owner's submissions with the same key make one job.
    #[serde(default)]
    pub key: Option<String>,
    /// The URL that is told when the job ends. It may hold a token, so it is never shown.
    #[serde(default)]
    pub notify: Option<String>,
    /// The name of the schedule that submitted the job.
    #[serde(default)]
    pub schedule: Option<String>,
}

impl Spec {
    pub fn output_folders(&self) -> impl Iterator<Item = &OutputFile> {
        self.outputs.iter().filter(|output| output.is_folder)
    }

    /// The jobs that must succeed before this one starts.
    pub fn prerequisites(&self) -> BTreeSet<JobId> {
        self.chained.iter().map(|input| input.source).chain(self.after.iter().copied()).collect()
    }

    /// Every job that this one depends on.
    pub fn sources(&self) -> BTreeSet<JobId> {
        self.prerequisites().into_iter().chain(self.items_from).collect()
    }

    /// Whether tasks see the same times in every run. A job that can reach the outside needs the real time.
    pub fn has_fixed_clock(&self) -> bool {
        self.reuse && self.grants.hosts.is_empty() && self.grants.secrets.is_empty()
    }
}

/// The resource limits of each task.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    pub memory_bytes: u64,
    pub timeout: Duration,
    pub attempts: u32,
    pub written_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory_bytes: 1 << 30, timeout: Duration::from_secs(3600), attempts: 3, written_bytes: 16 << 30 }
    }
}

/// What tasks may reach beyond their job's data.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Grants {
    /// The rules given with `--allow-net`.
    pub hosts: Vec<String>,
    /// The rate limit for each site, across the whole pool.
    pub requests_per_second: Option<f64>,
    /// The names of the secrets that tasks may use. The values never leave the workers.
    pub secrets: Vec<String>,
    /// Whether tasks that have the network may get backups, which send their requests again.
    pub requests_may_repeat: bool,
}

/// Identifies a file option, or a companion of that option's file, such as the `.dbf` beside a `.shp`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FileKey {
    pub option: String,
    pub companion: Option<String>,
}

impl FileKey {
    pub fn new(option: &str, companion: Option<&str>) -> Self {
        Self { option: option.into(), companion: companion.map(str::to_ascii_lowercase) }
    }
}

impl Display for FileKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.companion {
            Some(extension) => write!(formatter, "the .{extension} beside --{}", self.option),
            None => write!(formatter, "--{}", self.option),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Input {
    pub key: FileKey,
    /// The job's own folder, or that of a data set or of another job.
    pub folder: String,
    /// The file's bytes, or the listing of the user's folder.
    pub content: Content,
    #[serde(default)]
    pub is_listing: bool,
}

/// An option whose file or folder another job writes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ChainedInput {
    pub option: String,
    pub source: JobId,
    /// The option of `source` that names the output.
    pub output: String,
}

/// A file that the job may write, or a folder that it may write files into.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OutputFile {
    pub key: FileKey,
    /// The file's name without its directory, which only the submitter knows.
    pub name: String,
    #[serde(default)]
    pub is_folder: bool,
}

/// An output file or an attachment that a task produced.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub target: Target,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Target {
    File(FileKey),
    Attachment {
        name: String,
        media_type: String,
    },
    /// One file of an output folder. In an open bag, `item` is the id of the item that it was written for.
    FolderFile {
        option: String,
        path: String,
        item: Option<Arc<str>>,
    },
    /// The output folder of this option, once the job is done. The content is its listing.
    Folder(String),
}

impl Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(key) => key.fmt(formatter),
            Self::Attachment { name, .. } => write!(formatter, "the attachment {name}"),
            Self::FolderFile { option, path, .. } => write!(formatter, "{path:?} in --{option}"),
            Self::Folder(option) => write!(formatter, "--{option}"),
        }
    }
}

/// A plugin, and the component that provides each of its imports.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Code {
    pub plugin: Component,
    pub with: BTreeMap<String, Component>,
}

impl Code {
    pub fn components(&self) -> impl Iterator<Item = &Component> {
        self.with.values().chain([&self.plugin])
    }

    /// The plugin's digest and that of each import, which decide what the code does whatever their labels are.
    pub fn digests(&self) -> (Digest, BTreeMap<&str, Digest>) {
        (self.plugin.digest, self.with.iter().map(|(import, part)| (import.as_str(), part.digest)).collect())
    }

    /// Whether it has a component with the same bytes, under any label.
    pub fn includes(&self, component: &Component) -> bool {
        self.components().any(|own| own.digest == component.digest)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Component {
    /// `NAME@VERSION`, or the name of the file that it was run from.
    pub label: String,
    pub digest: Digest,
}
