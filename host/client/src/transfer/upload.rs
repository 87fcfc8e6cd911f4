//! The messages of a resumable upload.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUpload {
    /// The size of all the files together.
    pub bytes: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct UploadProgress {
    /// The size of every part but the last.
    pub part_bytes: u64,
    /// The numbers of the parts that have arrived. The first part is 0.
    pub received: Vec<u64>,
}

/// What the bytes of an upload are.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UploadedFiles {
    /// The name of the data set to make of them. Without it, the data set is a temporary one with a random name: submit
    /// a job on it and then delete it, and its files last as long as the job needs them.
    pub name: Option<String>,
    /// The name of the folder that the files are in. If it is left out, they are one file and then its companions.
    pub folder: Option<String>,
    /// In the order of their bytes.
    pub files: Vec<FileEntry>,
}

/// A file in a folder or in an upload.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FileEntry {
    pub path: String,
    pub bytes: u64,
}
