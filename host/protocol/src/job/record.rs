//! A job's record. Every change to it is one conditional write.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::spec::{Code, Component, Limits, Output, Spec};
use crate::id::ReuseKey;
use crate::pack::{FIRST_PHASE, ITEM_PHASE};
use crate::{Content, Digest, Error, JobId, Notice, PackId, Timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
#[schema(as = JobState)]
pub enum State {
    /// Workers take its packs. A crash does not change this state.
    Running,
    /// Every task has an outcome. The intermediate data is deleted, unless the job was run with `--keep`.
    Done,
    /// A task ran out of attempts. All data is kept, so that the job can be retried.
    Failed,
    /// It cannot be resumed. The intermediate data is deleted, unless the job was run with `--keep`.
    Cancelled,
    /// A tombstone, which is deleted after all the job's other data.
    Removed,
}

impl std::fmt::Display for State {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Running => "running",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Cancelled => "cancelled",
            Self::Removed => "removed",
        })
    }
}

/// The stored state of a job.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub id: JobId,
    pub spec: Arc<Spec>,
    pub code: Code,
    pub state: State,
    /// Increases with each retry, redo, cancellation and removal. Failures and active-job entries of an earlier generation
    /// are out of date.
    pub generation: u32,
    /// Increases with every change, so the later of two copies has the higher revision.
    pub revision: u64,
    pub created: Timestamp,
    pub ended: Option<Timestamp>,
    /// Whether no more tasks will be added from outside.
    pub closed: bool,
    /// How many tasks were added from outside, the first task of a plain job included.
    pub added: u64,
    pub error: Option<String>,
    /// The last result of the first task.
    pub result: Option<Content>,
    pub outputs: Vec<Output>,
    pub(crate) latest_batch: Option<PackId>,
    /// The batches that are not complete.
    pub(crate) outstanding: Vec<PackId>,
    /// Messages that still have to be sent after a change to this record. The process that made the change may have
    /// died, so any worker sends them.
    pub unsent: Vec<Unsent>,
    /// Whether workers must start none of its tasks. Only a running job is paused.
    #[serde(default)]
    pub paused: bool,
    /// Increases with each redo, except in an open bag. Only the packs of the current round count.
    #[serde(default)]
    pub round: u32,
    /// The components that swaps have taken out of its code.
    #[serde(default)]
    pub replaced: Vec<Component>,
    /// The components whose work has been redone. None of them is in `code`.
    #[serde(default)]
    pub discarded: Vec<Component>,
    /// In an open bag, the batches that were not complete at the last redo and still are not. They may yet get commits
    /// of discarded code, so the bag is searched again after the last of them.
    #[serde(default)]
    pub(crate) redo_after: Vec<PackId>,
    /// Whether it has yet to [start](crate::JobHandle::start_if_ready). Until then no worker takes its packs.
    #[serde(default)]
    pub is_waiting: bool,
    /// Set when a job with [`Spec::notify`] ends.
    #[serde(default)]
    pub notice: Option<Notice>,
    #[serde(default)]
    pub(crate) keyed: Option<KeyedSubmission>,
    /// Set once a worker has computed it.
    #[serde(default)]
    pub(crate) reuse_key: Option<ReuseKey>,
}

/// Messages that a job's record says must be sent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Unsent {
    /// The packs of this batch.
    Batch(PackId),
    /// The parked packs of the tasks that failed before this generation.
    Parked(u32),
    /// A batch, yet to be stored, of the items that discarded code worked on. It was asked for at this revision.
    Redo(u64),
}

impl Unsent {
    pub(crate) fn is_redo(&self) -> bool {
        matches!(self, Self::Redo(_))
    }
}

/// What a job's record keeps of its submission's key. A tombstone keeps it too, so that the key's row can be deleted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct KeyedSubmission {
    pub row: String,
    /// Covers what the job was asked to compute.
    pub request: Digest,
}

impl Job {
    /// Whether the job has started, and every task added so far has an outcome.
    pub fn is_idle(&self) -> bool {
        !self.is_waiting && self.outstanding.is_empty() && !self.unsent.iter().any(Unsent::is_redo)
    }

    /// Whether more of its items are to come from another bag.
    pub fn is_being_fed(&self) -> bool {
        self.spec.items_from.is_some() && !self.closed
    }

    /// Fails if this is a bag that gets its items by itself, so that a user can neither add to it nor close it.
    pub fn check_open_to_users(&self) -> Result<(), Error> {
        let source = match self.spec.items_from {
            _ if self.closed => return Ok(()),
            Some(source) => format!("job {source}"),
            None if self.spec.runs_command => "a folder".into(),
            None => return Ok(()),
        };
        Err(Error::Invalid(format!("the bag {} takes its items from {source}, and closes by itself", self.id)))
    }

    /// Whether outcomes that `code` produced must not count.
    pub fn discards(&self, code: &Code) -> bool {
        self.discarded.iter().any(|component| code.includes(component))
    }

    /// The phase of the tasks that came from outside.
    pub fn first_phase(&self) -> &'static str {
        if self.spec.is_open_bag { ITEM_PHASE } else { FIRST_PHASE }
    }

    pub(crate) fn end(&mut self, state: State, now: Timestamp) {
        self.state = state;
        self.ended = Some(now);
        self.paused = false;
        self.notice = (self.spec.notify.is_some() && state != State::Removed).then(Notice::default);
    }

    /// Starts the next generation, whose tasks run under `limits`.
    pub(crate) fn restart(&mut self, limits: Limits) {
        self.state = State::Running;
        self.ended = None;
        self.error = None;
        self.notice = None;
        self.generation += 1;
        Arc::make_mut(&mut self.spec).limits = limits;
    }

    /// Asks for a search of an open bag for items to redo, in place of any search that is under way.
    pub(crate) fn request_redo_of_items(&mut self) {
        self.unsent.retain(|unsent| !unsent.is_redo());
        self.unsent.push(Unsent::Redo(self.revision));
    }

    /// The job's id, with its name if it has one.
    pub(crate) fn title(&self) -> String {
        match &self.spec.name {
            Some(name) => format!("job {} ({name})", self.id),
            None => format!("job {}", self.id),
        }
    }

    /// The error for an action that the job's state no longer allows.
    pub(crate) fn too_late(&self, action: &str) -> Error {
        Error::Invalid(format!("job {} is {}, so it is too late to {action}", self.id, self.state))
    }
}
