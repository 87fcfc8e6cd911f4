//! Adding items to an open bag, each id once, however many producers run at the same time.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::id::hash;
use crate::job::Batch;
use crate::run::MAX_INLINE_BYTES;
use crate::{Content, Error, Job, JobHandle, PackId, Result, State, Task, TaskId, Unsent, record};

/// A task for an open bag.
#[derive(Debug, Clone)]
pub struct Item {
    /// JSON, as the item's rows will show it.
    pub id: Arc<str>,
    /// The id as plain text. Two items with equal identities are the same item.
    pub identity: String,
    pub payload: Bytes,
}

/// What [`Producer::add`] did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AddOutcome {
    pub added: usize,
    /// The index of the first item whose id was already added with a different payload. Only the items before it were
    /// added.
    #[schema(required)]
    pub conflict: Option<usize>,
}

/// Converts a payload to a canonical form, so that equivalent payloads compare equal.
type Normalize = fn(&[u8]) -> Vec<u8>;
/// The hash of a normalized payload.
type Fingerprint = [u8; 16];

/// Adds items to an open bag, skipping those that anyone has added before.
pub struct Producer {
    handle: JobHandle,
    slots: usize,
    /// Each item in the bag, with the batch that holds it.
    known: HashMap<TaskId, PackId>,
    /// The latest batch whose tasks are in `known`.
    caught_up: Option<PackId>,
    normalize: Option<Normalize>,
    /// A cache that is filled a batch at a time, and only for batches that contain a repeated id.
    fingerprints: HashMap<TaskId, Fingerprint>,
}

impl JobHandle {
    /// Returns a producer for the job. Fails unless the job is an open bag.
    pub async fn producer(&self) -> Result<Producer> {
        let (job, slots) = futures::try_join!(self.job(), self.pool().live_slots())?;
        if !job.spec.is_open_bag {
            return Err(Error::Invalid(format!("job {} is not an open bag: make one with `taskbag bag open`", job.id)));
        }
        job.check_open_to_users()?;
        Ok(self.producer_for(slots))
    }

    /// A producer that divides its items for a pool of `slots`.
    pub(crate) fn producer_for(&self, slots: usize) -> Producer {
        Producer {
            handle: self.clone(),
            slots,
            known: HashMap::new(),
            caught_up: None,
            normalize: None,
            fingerprints: HashMap::new(),
        }
    }

    pub(crate) async fn item_task(&self, id: TaskId, item: &Item) -> Result<Task> {
        let payload = match item.payload.len() {
            ..=MAX_INLINE_BYTES => Content::inline(item.payload.clone()),
            _ => self.folder().put(item.payload.clone()).await?,
        };
        Ok(Task::item(id, item.id.clone(), payload))
    }
}

impl Producer {
    /// From now on, a known id is skipped only if its payload is the same after `normalize`. Otherwise it is a conflict.
    pub fn compare_payloads(&mut self, normalize: Normalize) {
        self.normalize = Some(normalize);
    }

    /// Adds the new ones among `items`, in one atomic step.
    pub async fn add(&mut self, items: &[Item]) -> Result<AddOutcome> {
        if items.is_empty() {
            return Ok(AddOutcome::default());
        }
        let outcome = self.try_add(items).await;
        if outcome.is_err() {
            self.handle.clean_up_if_removed().await?;
        }
        outcome
    }

    /// Adds items whose ids are the numbers from `first` on, and skips those that an interrupted call added.
    ///
    /// It is for a bag whose items are all numbered from 1. Unlike [`add`](Self::add), it needs no memory for them.
    pub async fn add_numbered(&mut self, first: u64, items: &[Item]) -> Result<()> {
        let outcome = self.try_add_numbered(first, items).await;
        if outcome.is_err() {
            self.handle.clean_up_if_removed().await?;
        }
        outcome
    }

    async fn try_add_numbered(&mut self, first: u64, items: &[Item]) -> Result<()> {
        loop {
            let mut job = self.handle.job().await?;
            self.check_numbered(&job).await?;
            self.known.clear();
            self.caught_up = job.latest_batch;
            let already_added = (job.added + 1).saturating_sub(first);
            let new = items.get(already_added as usize..).unwrap_or_default();
            if new.is_empty() {
                return Ok(());
            }
            let ids: Vec<_> = new.iter().map(|item| TaskId::item(job.spec.seed, &item.identity)).collect();
            let tasks = self.new_tasks(&ids, new).await?;
            if self.append_batch(&mut job, tasks).await? {
                return Ok(());
            }
        }
    }

    /// Fails if another producer added the last item, since the count of items then says nothing about the numbers.
    async fn check_numbered(&self, job: &Job) -> Result<()> {
        if job.latest_batch == self.caught_up {
            return Ok(());
        }
        let batches = self.handle.batches_after(job, self.caught_up).await?;
        let Some((_, last)) = batches.iter().rfind(|(_, batch)| batch.tasks.size() > 0) else { return Ok(()) };
        let ids: Vec<TaskId> = record::decode(&self.handle.folder().get(&last.tasks).await?)?;
        if ids.last() != Some(&TaskId::item(job.spec.seed, &job.added.to_string())) {
            return Err(Error::Invalid(format!(
                "other items were added to the bag {}: remove it, and start again",
                job.id
            )));
        }
        Ok(())
    }

    async fn try_add(&mut self, items: &[Item]) -> Result<AddOutcome> {
        let mut job = self.handle.job().await?;
        self.catch_up(&job).await?;
        let ids: Vec<_> = items.iter().map(|item| TaskId::item(job.spec.seed, &item.identity)).collect();
        loop {
            let conflict = self.first_conflict(&ids, items).await?;
            let tasks = self.new_tasks(&ids, &items[..conflict.unwrap_or(items.len())]).await?;
            let added = tasks.len();
            if added == 0 || self.append_batch(&mut job, tasks).await? {
                return Ok(AddOutcome { added, conflict });
            }
        }
    }

    /// Stores `tasks` as a batch and makes the job accept it. Returns false, and adds nothing, if another producer has
    /// added one of the tasks in the meantime.
    async fn append_batch(&mut self, job: &mut Job, tasks: Vec<Task>) -> Result<bool> {
        check_open(job)?;
        let ids: Vec<_> = tasks.iter().map(|task| task.id).collect();
        let encoded = record::encode_compact(&ids);
        let mut batch =
            Batch { previous: job.latest_batch, tasks: Content::inline(encoded.clone()), ..Batch::default() };
        if batch.tasks.weight() > self.handle.pool().store().properties.max_row / 2 {
            batch.tasks = self.handle.folder().put(encoded).await?;
        }
        let id = self.handle.store_new_batch(&batch, tasks, self.slots).await?;
        loop {
            let accept = |job: &mut Job| {
                let is_next = job.latest_batch == batch.previous && check_open(job).is_ok();
                if is_next {
                    job.accept(id, ids.len() as u64);
                }
                Ok(is_next)
            };
            *job = self.handle.update_job(accept).await?;
            if job.latest_batch == Some(id) {
                self.known.extend(ids.iter().map(|task| (*task, id)));
                self.caught_up = Some(id);
            }
            // If the write's reply was lost, the batch may be accepted and already have a successor.
            if self.caught_up == Some(id) || self.catch_up(job).await?.contains(&id) {
                job.unsent.retain(|unsent| *unsent == Unsent::Batch(id));
                self.handle.send_unsent(job).await?;
                return Ok(true);
            }
            if ids.iter().any(|task| self.known.contains_key(task)) {
                return Ok(false);
            }
            // The other producer added different tasks, so this batch only has to be linked after that producer's.
            check_open(job)?;
            batch.previous = job.latest_batch;
            self.handle.store_batch(id, &batch).await?;
        }
    }

    /// Returns the index of the first item whose payload differs from that of an earlier item with the same id, either
    /// in the bag or among `items`.
    async fn first_conflict(&mut self, ids: &[TaskId], items: &[Item]) -> Result<Option<usize>> {
        let Some(normalize) = self.normalize else { return Ok(None) };
        let mut first_payloads = HashMap::with_capacity(items.len());
        for (index, (id, Item { payload, .. })) in ids.iter().zip(items).enumerate() {
            let is_same = if let Some(&batch) = self.known.get(id) {
                self.stored_fingerprint(*id, batch, normalize).await? == hash(&[&normalize(payload)])
            } else {
                let first = *first_payloads.entry(id).or_insert(payload);
                first == payload || normalize(first) == normalize(payload)
            };
            if !is_same {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    async fn stored_fingerprint(&mut self, id: TaskId, batch: PackId, normalize: Normalize) -> Result<Fingerprint> {
        if !self.fingerprints.contains_key(&id) {
            for created in self.handle.commit_of(batch).await?.created {
                for task in self.handle.tasks_of(&created.pack).await? {
                    let payload = self.handle.folder().get(&task.payload).await?;
                    self.fingerprints.insert(task.id, hash(&[&normalize(&payload)]));
                }
            }
        }
        let missing = || Error::Damaged(format!("batch {batch} of job {} lacks its task {id}", self.handle.id()));
        self.fingerprints.get(&id).copied().ok_or_else(missing)
    }

    async fn new_tasks(&self, ids: &[TaskId], items: &[Item]) -> Result<Vec<Task>> {
        let mut tasks = Vec::new();
        let mut seen = HashSet::new();
        for (&id, item) in ids.iter().zip(items) {
            if !self.known.contains_key(&id) && seen.insert(id) {
                tasks.push(self.handle.item_task(id, item).await?);
            }
        }
        Ok(tasks)
    }

    /// Reads the task ids of the batches added since the last call, and returns the ids of those batches.
    async fn catch_up(&mut self, job: &Job) -> Result<Vec<PackId>> {
        let mut new = Vec::new();
        for (id, batch) in self.handle.batches_after(job, self.caught_up).await? {
            if batch.tasks.size() > 0 {
                let tasks: Vec<TaskId> = record::decode(&self.handle.folder().get(&batch.tasks).await?)?;
                self.known.extend(tasks.into_iter().map(|task| (task, id)));
            }
            self.caught_up = Some(id);
            new.push(id);
        }
        Ok(new)
    }
}

fn check_open(job: &Job) -> Result<()> {
    if job.closed || job.state != State::Running {
        let state = if job.state == State::Cancelled { "cancelled" } else { "closed" };
        return Err(Error::Invalid(format!("the bag {} is {state}: open another with `taskbag bag open`", job.id)));
    }
    Ok(())
}
