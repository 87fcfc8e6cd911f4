//! Planning the packs that one commit creates, and where each of them reports its completion.

use std::ops::Range;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};

use super::gate::bits_in_turn;
use super::record::{Created, Release};
use crate::pack::{FIRST_SLICE, Gate, Link, PackSize};
use crate::{Content, JobHandle, Pack, PackId, Result, Task};

const PARALLEL_WRITES: usize = 32;
/// The maximum total size of one commit's messages. A queue carries 2 MB a second, and blobs far more.
const MAX_QUEUED_BYTES: usize = 2 << 20;
/// A message of this size costs a queue no more than an empty one.
const SMALL_MESSAGE_BYTES: usize = 1 << 10;

pub(crate) struct NewPacks {
    /// The pack whose commit creates these.
    owner: PackId,
    owner_link: Link,
    round: u32,
    packs: Vec<PlannedPack>,
}

struct PlannedPack {
    tasks: Tasks,
    urgency: f32,
    release: Release,
    slice: Duration,
    family_cost: f64,
    is_suspect: bool,
    /// Set for the children of a join. Every other pack counts towards its owner's completion.
    link: Option<Link>,
}

enum Tasks {
    InMemory(Vec<Task>),
    Stored(Content),
}

impl NewPacks {
    pub fn new(owner: PackId, owner_link: Link, round: u32) -> Self {
        Self { owner, owner_link, round, packs: Vec::new() }
    }

    /// Divides `tasks` into packs of the given size, and returns their indices.
    pub fn add(&mut self, tasks: Vec<Task>, size: PackSize, family_cost: f64, release: Release) -> Range<u32> {
        let first = self.packs.len() as u32;
        self.packs.extend(size.cut(tasks).into_iter().map(|tasks| PlannedPack {
            urgency: tasks.iter().map(|task| task.cost).fold(0.0, f32::max),
            tasks: Tasks::InMemory(tasks),
            release,
            slice: size.slice,
            family_cost,
            is_suspect: false,
            link: None,
        }));
        first..self.packs.len() as u32
    }

    /// Adds a pack with only this task, and returns its index.
    pub fn add_single(&mut self, task: Task, release: Release, is_suspect: bool) -> u32 {
        let cost = f64::from(task.cost);
        let index = self.add(vec![task], PackSize { cost, slice: FIRST_SLICE }, cost, release).start;
        self.packs[index as usize].is_suspect = is_suspect;
        index
    }

    /// Adds a pack with only this task, to run at once.
    pub fn add_immediate(&mut self, task: Task) -> Range<u32> {
        let index = self.add_single(task, Release::After(Duration::ZERO), false);
        index..index + 1
    }

    /// Adds a pack for `join` that is sent only when all of `children` are complete.
    pub fn add_join(&mut self, join: Task, children: Range<u32>) -> Range<u32> {
        if children.is_empty() {
            return self.add_immediate(join);
        }
        let join = self.add_single(join, Release::Join, false);
        let gate = Gate::Releases(self.owner, join);
        let width = children.len() as u32;
        for (index, child) in bits_in_turn(width).zip(children) {
            self.packs[child as usize].link = Some(Link::Gate { gate, index, width });
        }
        join..join + 1
    }

    /// Encodes and stores the tasks of each pack, freeing the decoded ones. A retry skips the packs already done.
    async fn store_tasks(&mut self, handle: &JobHandle) -> Result<()> {
        let max_bytes = (MAX_QUEUED_BYTES / self.packs.len().max(1)).max(SMALL_MESSAGE_BYTES);
        let writes = self.packs.iter_mut().map(|planned| async move {
            if let Tasks::InMemory(tasks) = &planned.tasks {
                planned.tasks = Tasks::Stored(handle.store_pack_tasks(tasks, max_bytes).await?);
            }
            Ok(())
        });
        stream::iter(writes.collect::<Vec<_>>()).buffer_unordered(PARALLEL_WRITES).try_collect().await
    }

    /// Stores the packs' tasks, and returns the packs with their ids and links.
    pub async fn store(&mut self, handle: &JobHandle) -> Result<Vec<Created>> {
        self.store_tasks(handle).await?;
        let width = self.packs.iter().filter(|planned| planned.link.is_none()).count() as u32;
        let mut gate_bits = bits_in_turn(width);
        // If only one pack counts towards the owner's completion, it takes over the owner's link. A long chain of steps
        // then completes with one write.
        let mut next_link = || match gate_bits.next() {
            Some(index) if width > 1 => Link::Gate { gate: Gate::Completes(self.owner), index, width },
            _ => self.owner_link,
        };
        let created = (0..).zip(&self.packs).filter_map(|(index, planned)| {
            let PlannedPack { tasks: Tasks::Stored(tasks), urgency, release, slice, family_cost, is_suspect, link } =
                planned
            else {
                return None;
            };
            let pack = Pack {
                id: self.owner.child(index),
                link: link.unwrap_or_else(&mut next_link),
                slice: *slice,
                family_cost: *family_cost,
                is_suspect: *is_suspect,
                tasks: tasks.clone(),
                round: self.round,
            };
            Some(Created { pack, release: *release, urgency: *urgency })
        });
        Ok(created.collect())
    }
}
