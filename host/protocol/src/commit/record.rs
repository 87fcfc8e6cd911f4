//! The commit record, which holds the outcome of every task of a pack.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::stats::{LogLine, PackStats};
use crate::id::ReuseKey;
use crate::pack::Link;
use crate::{Content, Output, Pack, PackId, TaskId};

/// The outcome of a pack. Everything that happens to the pack afterwards is derived from this record.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Commit {
    pub(crate) id: PackId,
    pub(crate) link: Link,
    /// Random. It lets the author recognise its own commit if the reply to the write was lost.
    pub(crate) nonce: u64,
    /// In the order of the pack's tasks.
    pub(crate) entries: Vec<Entry>,
    /// The new packs. The one at index `i` has the id `id.child(i)`.
    pub(crate) created: Vec<Created>,
    /// The pack's stats. None for a batch, which ran no tasks.
    pub(crate) tally: Option<PackStats>,
    pub(crate) log: Vec<LogLine>,
    pub(crate) outputs: Vec<Output>,
    /// The elapsed time of each task's run, if one ended, in the order of the pack's tasks.
    #[serde(default)]
    pub(crate) seconds: Vec<Option<f32>>,
    /// The errors of the parked tasks that `tally` has no room to list.
    #[serde(default)]
    pub(crate) further_errors: Vec<(TaskId, String)>,
    /// One for each task that succeeded with outputs or warnings.
    #[serde(default)]
    pub(crate) attributions: BTreeMap<TaskId, Attribution>,
    /// The keys of the items that succeeded here, for later jobs to find.
    #[serde(default)]
    pub(crate) reuse_keys: Vec<ReuseKey>,
    /// The tasks that took an earlier job's outcome.
    #[serde(default)]
    pub(crate) reused: BTreeSet<TaskId>,
}

/// Which of a commit's outputs and warnings came from one task.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Attribution {
    /// Indices in the commit's outputs.
    pub outputs: Range<usize>,
    /// Indices in the warnings of the commit's stats.
    pub warnings: Vec<usize>,
}

/// The outcome of one task, or of several consecutive tasks that moved to the same pack.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Entry {
    /// The task succeeded. Its results are followed by those of the created packs in `then`.
    #[serde(rename = "d")]
    Done { task: TaskId, item: Option<Arc<str>>, results: Vec<Content>, then: Range<u32> },
    /// The tasks continue in the created pack at this index.
    #[serde(rename = "m")]
    Moved(u32),
    /// The task ran out of attempts. Only used in an open bag: elsewhere a failed task moves to a parked pack.
    #[serde(rename = "f")]
    Failed { task: TaskId, item: Option<Arc<str>>, error: String },
}

/// A pack that a commit creates.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Created {
    pub pack: Pack,
    pub release: Release,
    /// The highest cost of its tasks. Packs with higher values are sent first.
    pub urgency: f32,
}

/// When a created pack is sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Release {
    /// Immediately, and hidden for this long.
    After(Duration),
    /// Immediately, and hidden for a lease that the commit's author renews, because it is still running the task.
    Adopted(Duration),
    /// When all bits of its gate are set.
    Join,
    /// When the job is retried.
    Parked,
}

impl Commit {
    /// Whether both come from the same call to [`JobHandle::draft`](crate::JobHandle::draft).
    pub fn is_same(&self, other: &Self) -> bool {
        self.nonce == other.nonce
    }
}
