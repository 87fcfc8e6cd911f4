//! Leases run on the database's clock. They and deletions are not synced: if a crash of the server undoes one, the
//! message is only delivered again.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use tokio_postgres::Row;

use super::back_end::Postgres;
use super::database::{SYNCED, UNSYNCED, bytes_of};
use crate::id::random_id;
use crate::wrappers::limits::AFTER_NAMES;
use crate::{Error, Lease, MAX_RECEIVE, Message, Queues, Result};

/// Up to `$2` visible messages of the queue `$1`.
const VISIBLE: &str = "FROM $schema.messages WHERE queue = $1 AND visible_at <= now() ORDER BY visible_at LIMIT $2";

#[async_trait]
impl Queues for Postgres {
    async fn create(&self, queue: &str) -> Result<()> {
        let sql = format!("INSERT INTO $schema.queues VALUES ($1) ON CONFLICT DO NOTHING RETURNING {SYNCED}");
        self.database.query(&sql, &[&queue]).await.map(drop)
    }

    async fn destroy(&self, queue: &str) -> Result<()> {
        let sql = format!("DELETE FROM $schema.queues WHERE name = $1 RETURNING {SYNCED}");
        self.database.bulk_query(&sql, &[&queue]).await.map(drop)
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT name FROM $schema.queues WHERE name >= $1 AND name < $2 ORDER BY name";
        let rows = self.database.query(sql, &[&prefix, &format!("{prefix}{AFTER_NAMES}")]).await?;
        Ok(rows.iter().map(|row| row.get("name")).collect())
    }

    async fn send(&self, queue: &str, body: Bytes, delay: Duration) -> Result<Lease> {
        // The lock keeps the queue from being destroyed between finding it and adding to it.
        let sql = format!(
            "INSERT INTO $schema.messages (queue, visible_at, receipt, body)
             SELECT name, now() + make_interval(secs => $2), $3, $4 FROM $schema.queues WHERE name = $1 FOR KEY SHARE
             RETURNING id, receipt, {SYNCED}"
        );
        let rows = self.database.query(&sql, &[&queue, &delay.as_secs_f64(), &random_id(), &&body[..]]).await?;
        rows.first().map(to_lease).ok_or_else(|| Error::no_queue(queue))
    }

    async fn receive(&self, queue: &str, max_count: usize, lease: Duration) -> Result<Vec<Message>> {
        let sql = format!(
            "WITH taken AS (
                 UPDATE $schema.messages
                 SET visible_at = now() + make_interval(secs => $3), receipt = $4, deliveries = deliveries + 1
                 WHERE id = ANY (ARRAY(SELECT id {VISIBLE} FOR UPDATE SKIP LOCKED))
                 RETURNING id, receipt, deliveries, body, {UNSYNCED}
             )
             SELECT taken.* FROM $schema.queues LEFT JOIN taken ON true WHERE name = $1 ORDER BY id"
        );
        let rows = self.database.query(&sql, &[&queue, &limit(max_count), &lease.as_secs_f64(), &random_id()]).await?;
        let to_message = |row: &Row| Message {
            body: bytes_of(row, "body"),
            deliveries: row.get::<_, i32>("deliveries").unsigned_abs(),
            lease: to_lease(row),
        };
        Ok(messages_in(queue, &rows)?.map(to_message).collect())
    }

    async fn peek(&self, queue: &str, max_count: usize) -> Result<Vec<Bytes>> {
        let sql = format!(
            "SELECT id, body FROM $schema.queues LEFT JOIN (SELECT id, body {VISIBLE}) visible ON true WHERE name = $1"
        );
        let rows = self.database.query(&sql, &[&queue, &limit(max_count)]).await?;
        Ok(messages_in(queue, &rows)?.map(|row| bytes_of(row, "body")).collect())
    }

    async fn renew(&self, queue: &str, lease: &Lease, _body: Bytes, duration: Duration) -> Result<Lease> {
        // The message has the new receipt already if the reply to an earlier try was lost.
        let sql = format!(
            "UPDATE $schema.messages SET visible_at = now() + make_interval(secs => $5), receipt = $4
             WHERE id = $1 AND queue = $2 AND receipt IN ($3, $4) RETURNING id, receipt, {UNSYNCED}"
        );
        let (id, seconds) = (id_of(lease)?, duration.as_secs_f64());
        let rows = self.database.query(&sql, &[&id, &queue, &lease.receipt, &random_id(), &seconds]).await?;
        rows.first().map(to_lease).ok_or(Error::LeaseLost)
    }

    async fn delete(&self, queue: &str, lease: &Lease) -> Result<()> {
        let sql =
            format!("DELETE FROM $schema.messages WHERE id = $1 AND queue = $2 AND receipt = $3 RETURNING {UNSYNCED}");
        let rows = self.database.query(&sql, &[&id_of(lease)?, &queue, &lease.receipt]).await?;
        if rows.is_empty() { Err(Error::LeaseLost) } else { Ok(()) }
    }
}

fn limit(max_count: usize) -> i64 {
    max_count.min(MAX_RECEIVE) as i64
}

/// A join of a queue with its messages gives no row if the queue is missing, and a row of nulls if it is empty.
fn messages_in<'a>(queue: &str, rows: &'a [Row]) -> Result<impl Iterator<Item = &'a Row>> {
    if rows.is_empty() {
        return Err(Error::no_queue(queue));
    }
    Ok(rows.iter().filter(|row| row.get::<_, Option<i64>>("id").is_some()))
}

fn to_lease(row: &Row) -> Lease {
    Lease { message_id: row.get::<_, i64>("id").to_string(), receipt: row.get("receipt") }
}

fn id_of(lease: &Lease) -> Result<i64> {
    lease.message_id.parse().map_err(|_| Error::LeaseLost)
}
