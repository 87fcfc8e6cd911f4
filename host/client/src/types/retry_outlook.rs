//! Whether running a job's failed tasks again could give another outcome.

use serde::{Deserialize, Serialize};
use taskbag_protocol::{Job, PackStats};

/// The variants are ordered from the least to the most likely to succeed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RetryOutlook {
    /// Every failure was permanent, and the job still has the code that failed.
    SameFailure,
    /// The job allows one attempt, so its records do not tell a permanent failure from a transient one.
    Unknown,
    /// A failure was transient.
    MaySucceed,
    /// The code that failed has been swapped out, so a retry also redoes its work.
    CodeSwapped,
}

impl RetryOutlook {
    /// `failed` are the stats of the packs whose failures have not been retried. Returns `None` if there are none.
    pub(crate) fn of<'a>(job: &Job, failed: impl Iterator<Item = &'a PackStats>) -> Option<Self> {
        let allowed = job.spec.limits.attempts;
        let outlook = |stats: &PackStats| {
            if stats.code.components().any(|component| !job.code.includes(component)) {
                Self::CodeSwapped
            } else if stats.failures.iter().all(|failure| failure.attempts < allowed) {
                // Only a permanent failure leaves attempts unused.
                Self::SameFailure
            } else if allowed == 1 {
                Self::Unknown
            } else {
                Self::MaySucceed
            }
        };
        failed.map(outlook).max()
    }
}
