//! Tasks, as they are stored in packs.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Content, PackId, Rank, TaskId};

pub(crate) const FIRST_PHASE: &str = "start";
pub(crate) const ITEM_PHASE: &str = "item";

/// Where a task came from, which determines how its payload is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// The job's first task.
    Start,
    /// An item that was added to an open bag.
    Item,
    /// Spawned by another task, or resumed from a checkpoint.
    Step,
}

/// One unit of work: a payload for the plugin, and its place in the job.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub id: TaskId,
    pub origin: Origin,
    pub payload: Content,
    pub phase: Arc<str>,
    /// Its estimated cost, relative to its siblings.
    pub cost: f32,
    /// How many attempts have failed so far.
    pub failures: u32,
    /// How many ancestors it has.
    pub depth: u32,
    /// Whether its results go to the user, and not to a join.
    pub is_final: bool,
    /// In an open bag, the id of the item that it descends from, as JSON.
    pub item: Option<Arc<str>>,
    /// For a join, the children whose results it reads.
    pub awaited: Option<Box<Awaited>>,
    pub rank: Option<Rank>,
    /// After a redo, a pack that held the task with this id before. Its outcome there may be copied.
    #[serde(default)]
    pub earlier: Option<PackRef>,
}

/// Locates a pack, whose tasks are stored in the commit that created it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PackRef {
    pub(crate) owner: PackId,
    /// Its index among the packs that `owner` created.
    pub(crate) index: u32,
}

impl PackRef {
    pub(crate) fn id(self) -> PackId {
        self.owner.child(self.index)
    }
}

/// The children whose results a join reads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Awaited {
    pub(crate) owner: PackId,
    /// The children's packs, as indices among the packs that `owner` created.
    pub(crate) packs: Range<u32>,
    /// How many results were read before a checkpoint.
    pub(crate) skip: u64,
}

impl Task {
    /// The task with which a job starts, unless it is an open bag.
    pub fn first(seed: u64) -> Self {
        Self {
            id: TaskId::first(seed),
            origin: Origin::Start,
            payload: Content::default(),
            phase: FIRST_PHASE.into(),
            cost: 1.0,
            failures: 0,
            depth: 0,
            is_final: true,
            item: None,
            awaited: None,
            rank: None,
            earlier: None,
        }
    }

    /// The task that continues this one from a checkpoint.
    pub fn resumed(self, state: Content) -> Self {
        Self { origin: Origin::Step, payload: state, failures: 0, rank: self.rank.map(Rank::after_checkpoint), ..self }
    }

    pub(crate) fn item(id: TaskId, label: Arc<str>, payload: Content) -> Self {
        static BLANK: std::sync::LazyLock<Task> =
            std::sync::LazyLock::new(|| Task { origin: Origin::Item, phase: ITEM_PHASE.into(), ..Task::first(0) });
        Self { id, payload, item: Some(label), ..BLANK.clone() }
    }
}
