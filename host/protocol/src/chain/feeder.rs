//! Adding the results of one open bag to another as items, while both run.
//!
//! The results are read in input order, so each gets the same id whoever reads it. A bag skips the ids that it has, so
//! any worker can take over from the start. One worker at a time feeds a bag, but only to save requests.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use taskbag_storage::Condition;
use tokio::time::Instant;

use crate::format::layout::key;
use crate::{Error, Item, ItemRow, Job, JobHandle, Producer, ReadOptions, Result, ResultReader, State, record};

const MAX_BATCH_ITEMS: usize = 65_536;
const MAX_BATCH_BYTES: usize = 32 << 20;

/// One worker's part in feeding a bag.
pub struct Feeder {
    handle: JobHandle,
    lease: Duration,
    /// The value of the bag's feeder row when it was last read or written, and since when it has had that.
    seen: Option<(u64, Instant)>,
    /// The value that this feeder last wrote there.
    own: Option<u64>,
    position: Option<Position>,
}

/// How far one generation of the source has been read. After an error it continues from the same row.
struct Position {
    generation: u32,
    reader: ResultReader,
    producer: Producer,
    /// Read from the source, and not yet in `batch`.
    rows: VecDeque<ItemRow>,
    /// Not yet known to have been added.
    batch: Vec<Item>,
    /// The item of the last row, and how many rows it has had.
    last_item: Option<(Arc<str>, u64)>,
}

impl Feeder {
    /// It takes over from another feeder that has been silent for `lease`.
    pub fn new(handle: JobHandle, lease: Duration) -> Self {
        Self { handle, lease, seen: None, own: None, position: None }
    }

    /// Adds the source's new results to `job`. Closes that once the source has succeeded, or fails it with the reason.
    pub async fn feed(&mut self, job: &Job) -> Result<()> {
        match self.try_feed(job).await {
            Err(Error::Invalid(why) | Error::Damaged(why)) => {
                let is_unchanged = |current: &Job| current.generation == job.generation && current.is_being_fed();
                self.handle.fail_if(&why, is_unchanged).await.map(drop)
            }
            fed => fed,
        }
    }

    async fn try_feed(&mut self, job: &Job) -> Result<()> {
        let Some(source) = job.spec.items_from else { return Ok(()) };
        if !self.take_turn().await? {
            self.position = None;
            return Ok(());
        }
        let pool = self.handle.pool().clone();
        let source = pool.source(source).await?;
        let source_handle = pool.job_handle(source.id);
        self.position.take_if(|position| position.generation != source.generation);
        let position = match &mut self.position {
            Some(position) => position,
            none => none.insert(Position::at_start(&self.handle, &source_handle, &source).await?),
        };
        position.reader.start_pass(&source).await?;
        if !self.add_rows_of_pass(&source_handle).await? {
            return Ok(());
        }
        if source.state == State::Running {
            return Ok(());
        }
        match pool.check_not_failed(&source).await {
            Ok(()) => self.handle.close_if(|_| Ok(())).await.map(drop),
            // The items that did arrive get their results first.
            Err(Error::Invalid(_)) if !self.handle.job().await?.is_idle() => Ok(()),
            failed => failed,
        }
    }

    /// Returns false if another worker took over before the end of the pass.
    async fn add_rows_of_pass(&mut self, source: &JobHandle) -> Result<bool> {
        while let Some(position) = &mut self.position {
            let has_more = position.read_batch(source).await?;
            position.add_batch(source).await?;
            if !has_more {
                return Ok(true);
            }
            if !self.take_turn().await? {
                self.position = None;
            }
        }
        Ok(false)
    }

    /// Returns whether this worker is the one to feed the bag. The one that is changes the feeder row three times a lease.
    async fn take_turn(&mut self) -> Result<bool> {
        let is_own = |value| Some(value) == self.own;
        if self.seen.is_some_and(|(value, since)| is_own(value) && since.elapsed() < self.lease / 3) {
            return Ok(true);
        }
        let rows = self.handle.work_rows();
        let (value, etag) = rows.get_with_etag::<u64>(key::FEEDER).await?.unzip();
        if let Some(value) = value.filter(|value| !is_own(*value)) {
            self.seen.take_if(|(seen, _)| *seen != value);
            if self.seen.get_or_insert((value, Instant::now())).1.elapsed() < self.lease {
                return Ok(false);
            }
        }
        let own = *self.own.insert(u64::from_le_bytes(self.handle.pool().env().random()));
        let condition = etag.map_or(Condition::Absent, Condition::Matches);
        let is_written = rows.put_if(key::FEEDER, record::encode(&own), condition).await?;
        self.seen = is_written.then(|| (own, Instant::now()));
        Ok(is_written)
    }
}

impl Position {
    async fn at_start(handle: &JobHandle, source_handle: &JobHandle, source: &Job) -> Result<Self> {
        let mut producer = handle.producer_for(handle.pool().live_slots().await?);
        producer.compare_payloads(<[u8]>::to_vec);
        let reader = source_handle.result_reader(ReadOptions { in_order: true, ..ReadOptions::default() });
        let (rows, batch) = Default::default();
        Ok(Self { generation: source.generation, reader, producer, rows, batch, last_item: None })
    }

    /// Fills `batch`. Returns false if the pass has no more rows.
    async fn read_batch(&mut self, source: &JobHandle) -> Result<bool> {
        let mut bytes: usize = self.batch.iter().map(|item| item.payload.len()).sum();
        while self.batch.len() < MAX_BATCH_ITEMS && bytes < MAX_BATCH_BYTES {
            if self.rows.is_empty() {
                self.rows = self.reader.next_rows().await?.into();
            }
            let Some(ItemRow { item, outcome, .. }) = self.rows.front() else { return Ok(false) };
            let earlier = self.last_item.as_ref().filter(|(last, _)| last == item).map_or(0, |(_, count)| *count);
            if let Ok(result) = outcome {
                let payload = source.folder().get(result).await?;
                bytes += payload.len();
                self.batch.push(item_of_result(item, earlier + 1, payload));
            }
            self.last_item = Some((item.clone(), earlier + 1));
            self.rows.pop_front();
        }
        Ok(true)
    }

    async fn add_batch(&mut self, source: &JobHandle) -> Result<()> {
        if let Some(index) = self.producer.add(&self.batch).await?.conflict {
            return Err(Error::Invalid(format!(
                "job {} has replaced a result that this bag took as the item {}: start a new bag",
                source.id(),
                self.batch[index].id
            )));
        }
        self.batch.clear();
        Ok(())
    }
}

/// An item's first result keeps its id, and later ones get `[ID,NUMBER]`. An id that already has that form always gets
/// a number, so that no two results have the same.
fn item_of_result(id: &str, number: u64, payload: Bytes) -> Item {
    let id = if number == 1 && !id.starts_with('[') { id.to_owned() } else { format!("[{id},{number}]") };
    Item { identity: serde_json::from_str(&id).unwrap_or_else(|_| id.clone()), id: id.into(), payload }
}
