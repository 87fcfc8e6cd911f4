use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use tokio::time::Instant;

use super::{Memory, State, with_prefix};
use crate::{Error, Lease, MAX_RECEIVE, Message, Queues, Result};

#[derive(Default)]
pub(super) struct Queue {
    messages: BTreeMap<u64, Stored>,
    /// The messages' ids, by when each becomes visible.
    schedule: BTreeSet<(Instant, u64)>,
    /// The last number given out as an id or a receipt.
    serial: u64,
}

struct Stored {
    body: Bytes,
    deliveries: u32,
    visible_at: Instant,
    receipt: u64,
}

impl Queue {
    /// Stores the message, hidden for `duration`, under a new lease.
    fn hide(&mut self, id: u64, body: Bytes, deliveries: u32, duration: Duration) -> Lease {
        self.serial += 1;
        let visible_at = Instant::now() + duration;
        self.schedule.insert((visible_at, id));
        self.messages.insert(id, Stored { body, deliveries, visible_at, receipt: self.serial });
        Lease { message_id: id.to_string(), receipt: self.serial.to_string() }
    }

    fn take(&mut self, id: u64) -> Option<Stored> {
        let message = self.messages.remove(&id)?;
        self.schedule.remove(&(message.visible_at, id));
        Some(message)
    }

    fn take_leased(&mut self, lease: &Lease) -> Option<(u64, Stored)> {
        let id = lease.message_id.parse().ok()?;
        self.messages.get(&id).filter(|message| lease.receipt.parse() == Ok(message.receipt))?;
        Some((id, self.take(id)?))
    }

    fn deliver(&mut self, id: u64, lease: Duration) -> Option<Message> {
        let Stored { body, deliveries, .. } = self.take(id)?;
        let deliveries = deliveries + 1;
        Some(Message { lease: self.hide(id, body.clone(), deliveries, lease), body, deliveries })
    }

    fn visible(&self, most: usize) -> Vec<u64> {
        self.schedule.range(..=(Instant::now(), u64::MAX)).take(most.min(MAX_RECEIVE)).map(|&(_, id)| id).collect()
    }
}

impl State {
    fn queue(&mut self, name: &str) -> Result<&mut Queue> {
        self.queues.get_mut(name).ok_or_else(|| Error::no_queue(name))
    }
}

#[async_trait]
impl Queues for Memory {
    async fn create(&self, queue: &str) -> Result<()> {
        self.state().await.queues.entry(queue.to_owned()).or_default();
        Ok(())
    }

    async fn destroy(&self, queue: &str) -> Result<()> {
        self.state().await.queues.remove(queue);
        Ok(())
    }

    async fn list(&self, prefix: &str) -> Result<Vec<String>> {
        Ok(with_prefix(&self.state().await.queues, prefix, prefix).map(|(name, _)| name.clone()).collect())
    }

    async fn send(&self, queue: &str, body: Bytes, delay: Duration) -> Result<Lease> {
        let mut state = self.state().await;
        let queue = state.queue(queue)?;
        Ok(queue.hide(queue.serial, body, 0, delay))
    }

    async fn receive(&self, queue: &str, most: usize, lease: Duration) -> Result<Vec<Message>> {
        let mut state = self.state().await;
        let queue = state.queue(queue)?;
        Ok(queue.visible(most).into_iter().filter_map(|id| queue.deliver(id, lease)).collect())
    }

    async fn peek(&self, queue: &str, most: usize) -> Result<Vec<Bytes>> {
        let mut state = self.state().await;
        let queue = state.queue(queue)?;
        Ok(queue.visible(most).iter().map(|id| queue.messages[id].body.clone()).collect())
    }

    async fn renew(&self, queue: &str, lease: &Lease, body: Bytes, duration: Duration) -> Result<Lease> {
        let mut state = self.state().await;
        let queue = state.queues.get_mut(queue).ok_or(Error::LeaseLost)?;
        let (id, message) = queue.take_leased(lease).ok_or(Error::LeaseLost)?;
        // Overwriting the body, as Azure does, shows up a caller that passes the wrong one.
        Ok(queue.hide(id, body, message.deliveries, duration))
    }

    async fn delete(&self, queue: &str, lease: &Lease) -> Result<()> {
        let mut state = self.state().await;
        state.queues.get_mut(queue).and_then(|queue| queue.take_leased(lease)).map(drop).ok_or(Error::LeaseLost)
    }
}
