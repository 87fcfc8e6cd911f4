//! The description of a job's output files and folders.

use serde::{Deserialize, Serialize};
use taskbag_protocol::FileKey;
use utoipa::ToSchema;

use super::upload::FileEntry;

/// A file or a folder that a job may write.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Output)]
pub struct JobOutput {
    pub option: String,
    /// The extension, if it is a companion of the option's file.
    #[schema(required)]
    pub companion: Option<String>,
    pub name: String,
    /// Null unless the job has written it.
    #[schema(required)]
    pub bytes: Option<u64>,
    /// Set for a folder, whose bytes are those of these files, one after another.
    #[schema(required)]
    pub files: Option<Vec<FileEntry>>,
}

impl JobOutput {
    pub fn key(&self) -> FileKey {
        FileKey::new(&self.option, self.companion.as_deref())
    }
}
