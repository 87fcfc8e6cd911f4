//! Adding items to an open bag.

use taskbag_protocol::{AddOutcome, JobHandle};

use crate::error::Result;
use crate::items::{Added, BatchItem, Batches, Ids, ItemBatch, ItemSource, canonical_json};
use crate::usage_error;

pub(crate) async fn add_items(handle: &JobHandle, source: ItemSource) -> Result<Added> {
    let (mut producer, ids) = (handle.producer().await?, Ids::new(source.id_field.clone()));
    // Without the field an id is a hash of the content, so there is nothing to compare.
    if source.id_field.is_some() {
        producer.compare_payloads(canonical_json);
    }
    let mut batches = Batches::read(source, ids);
    while let Some(batch) = batches.next().await {
        let outcome = producer.add(&batch.items).await?;
        batches.count(batch, outcome)?;
    }
    Ok(batches.counts)
}

pub(crate) async fn add_numbered_items(handle: &JobHandle, source: ItemSource) -> Result<()> {
    let mut producer = handle.producer().await?;
    let (mut batches, mut first) = (Batches::read(source, Ids::Numbers(0)), 1);
    while let Some(batch) = batches.next().await {
        producer.add_numbered(first, &batch.items).await?;
        first += batch.items.len() as u64;
        batch.error.map_or(Ok(()), Err)?;
    }
    Ok(())
}

/// Adds what a remote client has read. Numbered items are not counted.
pub async fn add_batch(
    handle: &JobHandle,
    ItemBatch { items, compare, first_number }: ItemBatch,
) -> Result<AddOutcome> {
    let items: Vec<_> = items.into_iter().map(BatchItem::into_item).collect::<Result<_>>()?;
    let mut producer = handle.producer().await?;
    if compare {
        producer.compare_payloads(canonical_json);
    }
    let Some(first) = first_number else { return Ok(producer.add(&items).await?) };
    let is_numbered = |(index, id): (u64, &str)| first.checked_add(index).is_some_and(|it| it.to_string() == id);
    if first == 0 || !(0..).zip(items.iter().map(|item| &*item.id)).all(is_numbered) {
        usage_error!("the ids must count up from `first_number`, which is at least 1");
    }
    producer.add_numbered(first, &items).await?;
    Ok(AddOutcome::default())
}
