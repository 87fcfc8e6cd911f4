//! Leases and deletions are not synced: if a power cut undoes one, the message is only delivered again.

use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use bytes::Bytes;
use rusqlite::Connection;

use super::back_end::Local;
use super::database::Durability::{Synced, Unsynced};
use super::database::Outcome;
use super::free_space;
use crate::id::random_id;
use crate::wrappers::limits::AFTER_NAMES;
use crate::{Error, Lease, MAX_RECEIVE, Message, Queues, Result};

#[async_trait]
impl Queues for Local {
    async fn create(&self, queue: &str) -> Result<()> {
        let (queue, sql) = (queue.to_owned(), "INSERT OR IGNORE INTO queues VALUES (?)");
        self.database.write(Synced, move |db| db.prepare_cached(sql)?.execute([queue]).map(|_| Ok(()))).await
    }

    async fn destroy(&self, queue: &str) -> Result<()> {
        let queue = queue.to_owned();
        let destroy = move |db: &Connection| {
            db.prepare_cached("DELETE FROM messages WHERE queue = ?")?.execute([&queue])?;
            db.prepare_cached("DELETE FROM queues WHERE name = ?")?.execute([&queue])?;
            Ok(Ok(()))
        };
        self.database.write(Synced, destroy).await?;
        self.database.shrink().await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        let key_range = (prefix.to_owned(), format!("{prefix}{AFTER_NAMES}"));
        let list = move |db: &Connection| {
            let mut statement =
                db.prepare_cached("SELECT name FROM queues WHERE name >= ? AND name < ? ORDER BY name")?;
            statement.query_map(key_range, |row| row.get(0))?.collect::<Result<_, _>>().map(Ok)
        };
        self.database.read(list).await
    }

    async fn send(&self, queue: &str, body: Bytes, delay: Duration) -> Result<Lease> {
        free_space::check(&self.root, body.len())?;
        let send = in_queue(queue, move |db, queue| {
            let receipt = random_id();
            let mut insert = db.prepare_cached("INSERT INTO messages VALUES (NULL, ?, ?, ?, 0, ?)")?;
            let id = insert.insert((queue, time_in(delay), &receipt, &body[..]))?;
            Ok(Lease { message_id: id.to_string(), receipt })
        });
        self.database.write(Synced, send).await
    }

    async fn receive(&self, queue: &str, max_count: usize, lease: Duration) -> Result<Vec<Message>> {
        let sql = "UPDATE messages SET visible_at = ?, receipt = ?, deliveries = deliveries + 1 WHERE id = ?";
        let receive = in_queue(queue, move |db, queue| {
            let mut messages = visible(db, queue, max_count)?;
            for Message { lease: Lease { message_id, receipt }, deliveries, .. } in &mut messages {
                *receipt = random_id();
                *deliveries += 1;
                db.prepare_cached(sql)?.execute((time_in(lease), &*receipt, &*message_id))?;
            }
            Ok(messages)
        });
        self.database.write(Unsynced, receive).await
    }

    async fn peek(&self, queue: &str, max_count: usize) -> Result<Vec<Bytes>> {
        let messages = self.database.read(in_queue(queue, move |db, queue| visible(db, queue, max_count))).await?;
        Ok(messages.into_iter().map(|message| message.body).collect())
    }

    async fn renew(&self, queue: &str, lease: &Lease, _body: Bytes, duration: Duration) -> Result<Lease> {
        let (queue, Lease { message_id, receipt: old }) = (queue.to_owned(), lease.clone());
        let sql = "UPDATE messages SET visible_at = ?, receipt = ? WHERE id = ? AND receipt = ? AND queue = ?";
        let renew = move |db: &Connection| {
            let receipt = random_id();
            let changed = db.prepare_cached(sql)?.execute((time_in(duration), &receipt, &message_id, old, queue))?;
            Ok(if changed == 0 { Err(Error::LeaseLost) } else { Ok(Lease { message_id, receipt }) })
        };
        self.database.write(Unsynced, renew).await
    }

    async fn delete(&self, queue: &str, lease: &Lease) -> Result<()> {
        let held = (lease.message_id.clone(), lease.receipt.clone(), queue.to_owned());
        let sql = "DELETE FROM messages WHERE id = ? AND receipt = ? AND queue = ?";
        let deleted = self.database.write(Unsynced, move |db| db.prepare_cached(sql)?.execute(held).map(Ok)).await?;
        if deleted == 0 { Err(Error::LeaseLost) } else { Ok(()) }
    }
}

/// Runs `work` only if the queue exists.
fn in_queue<T, W>(queue: &str, work: W) -> impl FnOnce(&Connection) -> Outcome<T> + use<T, W>
where
    W: FnOnce(&Connection, &str) -> rusqlite::Result<T>,
{
    let queue = queue.to_owned();
    move |db| match db.prepare_cached("SELECT 1 FROM queues WHERE name = ?")?.exists([&queue])? {
        true => work(db, &queue).map(Ok),
        false => Ok(Err(Error::no_queue(&queue))),
    }
}

fn visible(db: &Connection, queue: &str, max_count: usize) -> rusqlite::Result<Vec<Message>> {
    let sql =
        "SELECT id, receipt, deliveries, body FROM messages WHERE queue = ? AND visible_at <= ? ORDER BY visible_at";
    let to_message = |row: &rusqlite::Row<'_>| {
        let lease = Lease { message_id: row.get::<_, i64>(0)?.to_string(), receipt: row.get(1)? };
        Ok(Message { lease, deliveries: row.get(2)?, body: row.get::<_, Vec<u8>>(3)?.into() })
    };
    db.prepare_cached(sql)?
        .query_map((queue, time_in(Duration::ZERO)), to_message)?
        .take(max_count.min(MAX_RECEIVE))
        .collect()
}

/// Microseconds from the Unix epoch until `duration` from now.
fn time_in(duration: Duration) -> i64 {
    (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + duration).as_micros() as i64
}
