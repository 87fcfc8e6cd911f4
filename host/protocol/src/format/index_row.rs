//! The value of a row by which a job is found.

use serde::{Deserialize, Serialize};

use crate::{JobId, Timestamp};

/// The job may not exist, so a reader checks. The row is deleted with the job, or else by garbage collection.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct IndexRow {
    pub job: JobId,
    pub at: Timestamp,
}
