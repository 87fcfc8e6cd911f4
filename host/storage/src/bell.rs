use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

/// A hint that there is news in the store, which spares its listeners the wait for their next poll.
///
/// It always reaches this process, and other processes where the back end can do so for free. Nothing may depend on
/// hearing it.
#[derive(Clone, Default)]
pub struct Bell {
    /// A channel each, since one channel wakes its receivers in an order that a simulation cannot repeat.
    listeners: Arc<Mutex<Vec<watch::Sender<()>>>>,
    relay: Option<Arc<dyn Fn() + Send + Sync>>,
}

impl Bell {
    /// The same bell, whose rings also call `relay` to tell other processes.
    pub fn with_relay(&self, relay: impl Fn() + Send + Sync + 'static) -> Self {
        Self { listeners: self.listeners.clone(), relay: Some(Arc::new(relay)) }
    }

    pub fn ring(&self) {
        self.listeners.lock().retain(|listener| listener.send(()).is_ok());
        if let Some(relay) = &self.relay {
            relay();
        }
    }

    /// A receiver that changes with every ring from now on.
    pub fn listen(&self) -> watch::Receiver<()> {
        let (listener, rings) = watch::channel(());
        let mut listeners = self.listeners.lock();
        listeners.retain(|listener| !listener.is_closed());
        listeners.push(listener);
        rings
    }
}
