//! Reading a file of items in batches, on a thread of its own, so that one is parsed while another is stored.

use std::time::Duration;

use taskbag_protocol::{AddOutcome, Item};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use super::added::Added;
use super::ids::Ids;
use super::source::{ItemSource, NumberedItem};
use crate::error::{Error, Result, invalid_input};

const MAX_BATCH_ITEMS: usize = 65_536;
const MAX_BATCH_BYTES: usize = 32 << 20;
/// How long an item from a slow pipe waits for its batch to fill.
const MAX_BATCH_WAIT: Duration = Duration::from_millis(500);
const QUEUED_ITEMS: usize = 1024;

pub(crate) struct Batches {
    /// What error messages call the file.
    name: String,
    receiver: mpsc::Receiver<Result<NumberedItem>>,
    pub counts: Added,
}

#[derive(Default)]
pub(crate) struct Batch {
    pub items: Vec<Item>,
    /// The line of each item.
    lines: Vec<u64>,
    /// Why reading stopped after these items.
    pub error: Option<Error>,
}

impl Batches {
    pub fn read(source: ItemSource, ids: Ids) -> Self {
        let ((sender, receiver), name) = (mpsc::channel(QUEUED_ITEMS), source.name.clone());
        // Not `spawn_blocking`: the runtime's shutdown would wait for a standard input that stays open.
        std::thread::spawn(move || {
            let send = |item| sender.blocking_send(Ok(item)).map_err(|_| Error::Failed("adding has stopped".into()));
            if let Err(error) = source.read(ids, send) {
                sender.blocking_send(Err(error)).ok();
            }
        });
        Self { name, receiver, counts: Added::default() }
    }

    /// Returns `None` at the end of the file.
    pub async fn next(&mut self) -> Option<Batch> {
        let (mut batch, mut bytes) = (Batch::default(), 0);
        let mut next = Some(self.receiver.recv().await?);
        let deadline = Instant::now() + MAX_BATCH_WAIT;
        while let Some(read) = next {
            match read {
                Ok(NumberedItem { line, item }) => {
                    bytes += item.payload.len();
                    batch.items.push(item);
                    batch.lines.push(line);
                }
                Err(error) => batch.error = Some(error),
            }
            if batch.error.is_some() || batch.items.len() >= MAX_BATCH_ITEMS || bytes >= MAX_BATCH_BYTES {
                break;
            }
            next = timeout_at(deadline, self.receiver.recv()).await.ok().flatten();
        }
        Some(batch)
    }

    /// Counts a batch that has been offered to the bag. Fails if an item was refused, or if reading stopped after it.
    pub fn count(&mut self, Batch { items, lines, mut error }: Batch, outcome: AddOutcome) -> Result<()> {
        self.counts.added += outcome.added as u64;
        self.counts.skipped += outcome.conflict.unwrap_or(items.len()).saturating_sub(outcome.added) as u64;
        if let Some((line, item)) = outcome.conflict.and_then(|index| lines.get(index).zip(items.get(index))) {
            error = Some(Error::InvalidInput(format!(
                "line {line}: the id {} belongs to an earlier item with other content: give this one a new id",
                item.id
            )));
        }
        let name = &self.name;
        match (error, self.counts.added) {
            (None, _) => Ok(()),
            (Some(error), 0) => invalid_input!("{name}: {error}"),
            (Some(error), added) => {
                invalid_input!(
                    "{name}: {error}; the tasks before it ({added}) were added, and will be skipped next time"
                )
            }
        }
    }
}
