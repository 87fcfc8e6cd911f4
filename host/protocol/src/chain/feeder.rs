//! Adding the results of one open bag to another as items, while both run.
//!
//! The results are read in input order, so each gets the same id whoever reads it. A bag skips the ids that it has, so
//! any worker can take over from the start. One worker at a time feeds a bag, but only to save requests.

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

/// How far one generation of the source has been read.
struct Position {
    generation: u32,
    reader: ResultReader,
    producer: Producer,
    /// The item of the last row, and how many rows it has had.
    last_item: Option<(Arc<str>, u64)>,
}

impl Job {
    pub(crate) fn check_not_fed(&self) -> Result<()> {
        match self.spec.items_from.filter(|_| !self.closed) {
            Some(source) => Err(Error::Invalid(format!(
                "the bag {} takes its items from job {source}, and closes when that is done",
                self.id
            ))),
            None => Ok(()),
        }
    }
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
        // After an error the position is lost, because rows may have been read and not added.
        let mut position = match self.position.take().filter(|position| position.generation == source.generation) {
            Some(position) => position,
            None => Position::at_start(&self.handle, &source_handle, &source).await?,
        };
        position.reader.start_pass(&source).await?;
        while position.add_next_rows(&source_handle).await? {
            if !self.take_turn().await? {
                return Ok(());
            }
        }
        self.position = Some(position);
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
        Ok(Self { generation: source.generation, reader, producer, last_item: None })
    }

    /// Returns false if the pass has no more rows.
    async fn add_next_rows(&mut self, source: &JobHandle) -> Result<bool> {
        let (mut items, mut bytes) = (Vec::new(), 0);
        loop {
            let rows = self.reader.next_rows().await?;
            let has_more = !rows.is_empty();
            let mut is_batch_added = false;
            for ItemRow { item, outcome, .. } in rows {
                let number = self.count_row(&item);
                let Ok(result) = outcome else { continue };
                let payload = source.folder().get(&result).await?;
                bytes += payload.len();
                items.push(item_of_result(&item, number, payload));
                if items.len() >= MAX_BATCH_ITEMS || bytes >= MAX_BATCH_BYTES {
                    self.add(source, &std::mem::take(&mut items)).await?;
                    (bytes, is_batch_added) = (0, true);
                }
            }
            if is_batch_added || !has_more {
                return self.add(source, &items).await.map(|()| has_more);
            }
        }
    }

    /// Returns the row's number among those of its item, from 1.
    fn count_row(&mut self, item: &Arc<str>) -> u64 {
        let earlier = self.last_item.take().filter(|(last, _)| last == item).map_or(0, |(_, count)| count);
        self.last_item = Some((item.clone(), earlier + 1));
        earlier + 1
    }

    async fn add(&mut self, source: &JobHandle, items: &[Item]) -> Result<()> {
        let Some(index) = self.producer.add(items).await?.conflict else { return Ok(()) };
        Err(Error::Invalid(format!(
            "job {} has replaced a result that this bag took as the item {}: start a new bag",
            source.id(),
            items[index].id
        )))
    }
}

/// An item's first result keeps its id, and later ones get `[ID,NUMBER]`. An id that already has that form always gets
/// a number, so that no two results have the same.
fn item_of_result(id: &str, number: u64, payload: Bytes) -> Item {
    let id = if number == 1 && !id.starts_with('[') { id.to_owned() } else { format!("[{id},{number}]") };
    Item { identity: serde_json::from_str(&id).unwrap_or_else(|_| id.clone()), id: id.into(), payload }
}
