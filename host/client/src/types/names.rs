//! The names and ids that users type.

use std::fmt::{self, Display};

use taskbag_protocol::{JobId, OwnedName};

use crate::error::{Error, Result};
use crate::usage_error;

/// Stands for the newest job.
pub(crate) const LAST_JOB: &str = "last";

/// A job as a user refers to it: by its id, a unique prefix of that, its name, or `last`.
///
/// [`Client::resolve_job`](crate::Client::resolve_job) finds its id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JobRef(pub(crate) String);

impl From<&str> for JobRef {
    /// Ignores surrounding whitespace.
    fn from(text: &str) -> Self {
        Self(text.trim().into())
    }
}

impl Display for JobRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

/// Returns a usage error if `name` is not valid. `what` describes it in the message, as in "a group".
pub fn check_name(what: &str, name: &str) -> Result<()> {
    taskbag_protocol::check_name(what, name).map_err(|why| Error::Usage(why.to_string()))
}

/// Like [`check_name`], for a name that may have an owner and be in any script, as that of a data set may.
pub fn check_owned_name(what: &str, name: &str) -> Result<()> {
    OwnedName::parse(what, name).map(drop).map_err(|why| Error::Usage(why.to_string()))
}

/// Also refuses a name that a [`JobRef`] would read as something else.
pub(crate) fn check_job_name(name: &str) -> Result<()> {
    if name == LAST_JOB {
        usage_error!("{name:?} cannot name a job, because it stands for the newest one");
    }
    if name.parse::<JobId>().is_ok() {
        usage_error!("{name:?} cannot name a job, because it looks like a job's id");
    }
    check_name("a job", name)
}
