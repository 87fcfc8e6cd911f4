//! Carries notifications between the processes that share a directory, through its file `bell`.

use std::fs::File;
use std::io;
use std::path::Path;

use taskbag_system::fs::FileNotifier;

use crate::Notifier;
use crate::notifier::Relay;

pub(super) fn open(root: &Path) -> io::Result<Notifier> {
    let path = root.join("bell");
    if !path.try_exists()? {
        File::create(&path)?;
    }
    let notifier = Notifier::default();
    let in_this_process = notifier.clone();
    Ok(match FileNotifier::connect(&path, move || in_this_process.notify()) {
        Ok(relay) => notifier.with_relay(relay),
        Err(error) => {
            tracing::warn!(%error, "cannot watch the store, so changes by other processes are seen only at the next poll");
            notifier
        }
    })
}

impl Relay for FileNotifier {
    fn notify(&self) {
        // A lost notification only makes the others wait for their next poll.
        let _ = FileNotifier::notify(self);
    }
}
