//! The effects of a run, which are buffered until the commit.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::id::ReuseKey;
use crate::{Content, Output, Rank};

/// What a run did. It takes effect atomically, in the commit of the task's pack, or not at all.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Effects {
    pub results: Vec<Content>,
    pub children: Vec<Step>,
    pub join: Option<Step>,
    pub checkpoint: Option<Content>,
    pub outputs: Vec<Output>,
    /// How many of its children's results a join has read.
    pub(crate) results_read: u64,
    /// The approximate memory that all this uses, in bytes.
    pub weight: usize,
    /// Whether the run depended on something outside its job, so that no later job may reuse it.
    #[serde(default)]
    pub(crate) used_outside: bool,
    /// For an item of a job with reuse, the key under which later jobs find this outcome.
    #[serde(default)]
    pub(crate) reuse_key: Option<ReuseKey>,
    /// Set if these effects are an earlier job's. It counts the further tasks that they stand for, by phase.
    #[serde(default)]
    pub(crate) reused: Option<BTreeMap<Arc<str>, u64>>,
}

impl Effects {
    pub fn is_reused(&self) -> bool {
        self.reused.is_some()
    }
}

/// A child or a join that a run has asked for. The commit turns it into a task.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    pub payload: Content,
    pub phase: Arc<str>,
    pub cost: f32,
    pub rank: Option<Rank>,
}
