//! Adding items through a server. They are parsed here, so a file of any size or a slow pipe works as on a store.

use taskbag_protocol::{AddOutcome, Item, JobId};

use super::connection::{Connection, json, retrying};
use crate::error::Result;
use crate::items::{Added, BatchItem, Batches, Ids, ItemBatch, ItemSource};

impl Connection {
    pub(super) async fn add_items(&self, job: JobId, source: ItemSource) -> Result<Added> {
        let (compare, ids) = (source.id_field.is_some(), Ids::new(source.id_field.clone()));
        let mut batches = Batches::read(source, ids);
        while let Some(batch) = batches.next().await {
            let outcome = self.send_batch(job, &batch.items, compare, None).await?;
            batches.count(batch, outcome)?;
        }
        Ok(batches.counts)
    }

    pub(super) async fn add_numbered_items(&self, job: JobId, source: ItemSource) -> Result<()> {
        let (mut batches, mut first) = (Batches::read(source, Ids::Numbers(0)), 1);
        while let Some(batch) = batches.next().await {
            self.send_batch(job, &batch.items, false, Some(first)).await?;
            first += batch.items.len() as u64;
            batch.error.map_or(Ok(()), Err)?;
        }
        Ok(())
    }

    /// Sending it twice is harmless, because known ids are skipped.
    async fn send_batch(
        &self,
        job: JobId,
        items: &[Item],
        compare: bool,
        first_number: Option<u64>,
    ) -> Result<AddOutcome> {
        let batch = ItemBatch { items: items.iter().map(BatchItem::of).collect::<Result<_>>()?, compare, first_number };
        retrying(|| json(self.post(&["jobs", &job.to_string(), "batches"]).json(&batch))).await
    }
}
