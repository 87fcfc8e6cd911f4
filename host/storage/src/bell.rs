use std::sync::Arc;

use tokio::sync::watch;

/// A hint that there is news in the store, which spares its listeners the wait for their next poll.
///
/// It always reaches this process, and other processes where the back end can do so for free. Nothing may depend on
/// hearing it.
#[derive(Clone)]
pub struct Bell {
    rings: watch::Sender<()>,
    relay: Option<Arc<dyn Fn() + Send + Sync>>,
}

impl Default for Bell {
    fn default() -> Self {
        Self { rings: watch::Sender::new(()), relay: None }
    }
}

impl Bell {
    /// The same bell, whose rings also call `relay` to tell other processes.
    pub fn with_relay(&self, relay: impl Fn() + Send + Sync + 'static) -> Self {
        Self { rings: self.rings.clone(), relay: Some(Arc::new(relay)) }
    }

    pub fn ring(&self) {
        self.rings.send_replace(());
        if let Some(relay) = &self.relay {
            relay();
        }
    }

    /// A receiver that changes with every ring from now on.
    pub fn listen(&self) -> watch::Receiver<()> {
        self.rings.subscribe()
    }
}
