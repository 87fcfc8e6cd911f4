//! Carries notifications between the processes that share a directory, through its file `bell`.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::Notifier;
use crate::notifier::Relay;

pub(super) fn open(root: &Path) -> io::Result<Notifier> {
    let path = root.join("bell");
    if !path.try_exists()? {
        File::create(&path)?;
    }
    let notifier = Notifier::default();
    Ok(match relay::connect(&path, notifier.clone()) {
        Ok(relay) => notifier.with_relay(relay),
        Err(error) => {
            tracing::warn!(%error, "cannot watch the store, so changes by other processes are seen only at the next poll");
            notifier
        }
    })
}

fn spawn_listener(listen: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name("store-notifier".into()).spawn(listen).map(drop)
}

/// A process notifies by opening the file: inotify reports it at once, and it never waits for the disk.
#[cfg(target_os = "linux")]
mod relay {
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::PathBuf;
    use std::sync::Arc;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::*;

    pub struct FileRelay {
        path: PathBuf,
        events: Arc<OwnedFd>,
        watch: i32,
    }

    pub fn connect(path: &Path, notifier: Notifier) -> io::Result<FileRelay> {
        let events = Arc::new(inotify::init(CreateFlags::CLOEXEC)?);
        let watch = inotify::add_watch(&events, path, WatchFlags::OPEN)?;
        let relay = FileRelay { path: path.to_owned(), events: events.clone(), watch };
        spawn_listener(move || listen(&events, &notifier))?;
        Ok(relay)
    }

    fn listen(events: &OwnedFd, notifier: &Notifier) {
        let mut buffer = [MaybeUninit::uninit(); 1024];
        let mut reader = inotify::Reader::new(events, &mut buffer);
        loop {
            match reader.next() {
                Ok(event) if !event.events().contains(ReadFlags::IGNORED) => notifier.notify(),
                Err(Errno::INTR) => {}
                _ => return,
            }
        }
    }

    impl Relay for FileRelay {
        fn notify(&self) {
            // A lost notification only makes the others wait for their next poll.
            let _ = File::open(&self.path);
        }
    }

    impl Drop for FileRelay {
        fn drop(&mut self) {
            // This ends the listener. It fails only if the file is gone, which has ended the listener already.
            let _ = inotify::remove_watch(&self.events, self.watch);
        }
    }
}

/// A process notifies by writing a new number to the file, which the others poll.
#[cfg(not(target_os = "linux"))]
mod relay {
    use std::os::unix::fs::FileExt;
    use std::sync::Arc;
    use std::time::Duration;

    use super::*;

    const POLL: Duration = Duration::from_millis(5);

    pub struct FileRelay(Arc<File>);

    pub fn connect(path: &Path, notifier: Notifier) -> io::Result<FileRelay> {
        let file = Arc::new(File::options().read(true).write(true).open(path)?);
        let (watched, mut last_seen) = (Arc::downgrade(&file), number(&file));
        spawn_listener(move || {
            while let Some(latest) = watched.upgrade().map(|file| number(&file)) {
                if std::mem::replace(&mut last_seen, latest) != latest {
                    notifier.notify();
                }
                std::thread::sleep(POLL);
            }
        })?;
        Ok(FileRelay(file))
    }

    fn number(file: &File) -> Option<[u8; 8]> {
        let mut number = [0; 8];
        file.read_exact_at(&mut number, 0).ok().map(|()| number)
    }

    impl Relay for FileRelay {
        fn notify(&self) {
            // A lost notification only makes the others wait for their next poll.
            let _ = self.0.write_all_at(&rand::random::<[u8; 8]>(), 0);
        }
    }
}
