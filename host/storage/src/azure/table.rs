//! A row is an entity with one binary property. Keys cannot hold a quote, so they need no escaping.

use async_trait::async_trait;
use azure_core::Continuable;
use azure_data_tables::prelude::{EntityClient, IfMatchCondition};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::client::{Azure, OWN_PARTITION};
use super::failure::{Cause, Failure, execute, unless_missing};
use crate::id::random_id;
use crate::wrappers::limits::AFTER_NAMES;
use crate::{Condition, ETag, Error, Page, Result, Row, Table};

/// Keeps a page of the largest rows to about 20 MiB.
const PAGE_ROWS: u32 = 256;
/// Azure's limit on a transaction.
const BATCH_ROWS: usize = 100;
const PARALLEL_DELETES: usize = 8;

/// An entity as it is read. A query may select only some of the properties.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Entity {
    partition_key: String,
    row_key: String,
    value: String,
    /// Lets a writer whose reply was lost tell its own write from another of the same value.
    write_id: String,
    #[serde(rename = "odata.etag")]
    etag: String,
}

impl Entity {
    fn into_row(self) -> Result<Row, Failure> {
        let malformed = |_| Failure::new("Azure Storage", Cause::Malformed(format!("{} is not binary", self.row_key)));
        let value = BASE64_STANDARD.decode(&self.value).map_err(malformed)?.into();
        Ok(Row { key: self.row_key, value, etag: ETag(self.etag) })
    }
}

impl Azure {
    fn entity(&self, partition: &str, key: &str) -> EntityClient {
        self.table.partition_key_client(partition).entity_client(key)
    }

    async fn read_entity(&self, partition: &str, key: &str) -> Result<Option<Entity>, Failure> {
        let found = unless_missing(execute(self.entity(partition, key).get::<Entity>()).await)?;
        Ok(found.map(|found| Entity { etag: found.etag.to_string(), ..found.entity }))
    }

    pub(super) async fn read_row(&self, partition: &str, key: &str) -> Result<Option<Row>, Failure> {
        self.read_entity(partition, key).await?.map(Entity::into_row).transpose()
    }

    async fn write_entity(
        &self,
        client: EntityClient,
        entity: serde_json::Value,
        condition: Condition,
    ) -> Result<ETag, Failure> {
        let etag = match condition {
            Condition::Always => client.insert_or_replace(entity)?.await?.etag,
            Condition::Absent => self.table.insert::<_, IgnoredAny>(entity)?.await?.etag,
            Condition::Matches(etag) => client.update(entity, if_match(Some(&etag)))?.await?.etag,
        };
        Ok(ETag(etag.to_string()))
    }

    async fn delete_batch(&self, partition: &str, entities: &[Entity]) -> Result<()> {
        let batch = self.table.partition_key_client(partition).transaction();
        let batch = entities.iter().try_fold(batch, |batch, entity| batch.delete(&entity.row_key, None));
        let answers = execute(batch.map_err(Failure::from)?).await?.operation_responses;
        // Azure reports a failed transaction as a success, with the error in one of its operations.
        if answers.len() == entities.len() && answers.iter().all(|answer| answer.status_code.is_success()) {
            return Ok(());
        }
        let delete = |index: usize| Table::delete(self, partition, &entities[index].row_key, None);
        stream::iter(0..entities.len()).map(delete).buffer_unordered(PARALLEL_DELETES).try_collect().await
    }
}

#[async_trait]
impl Table for Azure {
    async fn get(&self, partition: &str, key: &str) -> Result<Option<Row>> {
        Ok(self.read_row(partition, key).await?)
    }

    async fn put(&self, partition: &str, key: &str, value: Bytes, condition: Condition) -> Result<ETag> {
        let write_id = random_id();
        let entity = json!({
            "PartitionKey": partition,
            "RowKey": key,
            "Value": BASE64_STANDARD.encode(value),
            "Value@odata.type": "Edm.Binary",
            "WriteId": write_id,
        });
        match self.write_entity(self.entity(partition, key), entity, condition).await {
            Err(failure) if is_conflict(&failure) => {
                let current = if failure.repeated { self.read_entity(partition, key).await? } else { None };
                current.filter(|entity| entity.write_id == write_id).map(|own| ETag(own.etag)).ok_or(Error::Conflict)
            }
            other => Ok(other?),
        }
    }

    async fn delete(&self, partition: &str, key: &str, etag: Option<&ETag>) -> Result<()> {
        match unless_missing(execute(self.entity(partition, key).delete().if_match(if_match(etag))).await) {
            Err(failure) if is_conflict(&failure) => Err(Error::Conflict),
            other => Ok(other.map(drop)?),
        }
    }

    async fn scan_page(&self, partition: &str, prefix: &str, next: Option<&str>) -> Result<Page> {
        let mut query = self.table.query().filter(prefix_filter(partition, prefix)).top(PAGE_ROWS);
        if let Some(next) = next {
            let (partition, key): (String, Option<String>) =
                serde_json::from_str(next).map_err(|_| Error::Refused(format!("{next:?} continues no scan")))?;
            query = query.initial_partition_key(partition);
            if let Some(key) = key {
                query = query.initial_row_key(key);
            }
        }
        let Some(page) = execute(query.into_stream::<Entity>().try_next()).await? else { return Ok(Page::default()) };
        let next = page.continuation().map(|tokens| json!(tokens).to_string());
        Ok(Page { rows: page.entities.into_iter().map(Entity::into_row).collect::<Result<_, _>>()?, next })
    }

    async fn delete_prefix(&self, partition: &str, prefix: &str) -> Result<()> {
        let mut pages =
            self.table.query().filter(prefix_filter(partition, prefix)).select("RowKey").into_stream::<Entity>();
        while let Some(page) = execute(pages.try_next()).await? {
            let batches = page.entities.chunks(BATCH_ROWS).map(|batch| self.delete_batch(partition, batch));
            futures::future::try_join_all(batches).await?;
        }
        Ok(())
    }

    async fn partitions(&self) -> Result<Vec<String>> {
        let mut pages = self.table.query().select("PartitionKey").into_stream::<Entity>();
        let mut partitions = std::collections::BTreeSet::new();
        while let Some(page) = execute(pages.try_next()).await? {
            partitions.extend(page.entities.into_iter().map(|entity| entity.partition_key));
        }
        partitions.remove(OWN_PARTITION);
        Ok(partitions.into_iter().collect())
    }
}

fn prefix_filter(partition: &str, prefix: &str) -> String {
    format!("PartitionKey eq '{partition}' and RowKey ge '{prefix}' and RowKey lt '{prefix}{AFTER_NAMES}'")
}

fn if_match(etag: Option<&ETag>) -> IfMatchCondition {
    etag.map_or(IfMatchCondition::Any, |etag| IfMatchCondition::Etag(etag.0.as_str().into()))
}

fn is_conflict(failure: &Failure) -> bool {
    failure.status() == Some(412) || failure.code() == "EntityAlreadyExists" || failure.is_missing()
}
