use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::watch;

/// Tells subscribers that the store has changed, so that they need not wait for their next poll.
///
/// A notification always reaches this process, and reaches others if that costs the back end nothing. It is only a
/// hint: nothing may depend on receiving it.
#[derive(Clone, Default)]
pub struct Notifier {
    /// A channel each, since one channel wakes its receivers in an order that a simulation cannot repeat.
    subscribers: Arc<Mutex<Vec<watch::Sender<()>>>>,
    relay: Option<Arc<dyn Relay>>,
}

/// Carries notifications between the processes that share a store.
#[async_trait]
pub(crate) trait Relay: Send + Sync {
    /// Tells the other processes, without waiting.
    fn notify(&self);

    /// Called for each subscriber. Until the first call, this process has no need to hear from the others.
    fn listen(&self) {}

    /// Waits until the notifications so far have left this process.
    async fn flush(&self) {}
}

impl Notifier {
    /// The same notifier, which also tells other processes through `relay`.
    pub(crate) fn with_relay(&self, relay: impl Relay + 'static) -> Self {
        Self { subscribers: self.subscribers.clone(), relay: Some(Arc::new(relay)) }
    }

    pub fn notify(&self) {
        self.subscribers.lock().retain(|subscriber| subscriber.send(()).is_ok());
        if let Some(relay) = &self.relay {
            relay.notify();
        }
    }

    /// Waits briefly until other processes have been told. A process calls this before it exits.
    pub async fn flush(&self) {
        if let Some(relay) = &self.relay {
            relay.flush().await;
        }
    }

    /// A receiver that changes with every notification from now on.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        if let Some(relay) = &self.relay {
            relay.listen();
        }
        let (subscriber, receiver) = watch::channel(());
        let mut subscribers = self.subscribers.lock();
        subscribers.retain(|subscriber| !subscriber.is_closed());
        subscribers.push(subscriber);
        receiver
    }
}
