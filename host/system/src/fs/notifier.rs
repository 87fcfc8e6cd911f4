//! Notifications between the processes of one machine, through a file.

use std::io;

pub use self::system::FileNotifier;

fn spawn_listener(listen: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().name("file-notifier".into()).spawn(listen).map(drop)
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::io;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::path::{Path, PathBuf};
    use std::sync::Arc;

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    /// A process notifies by opening the file: inotify reports it at once, and it never waits for the disk.
    pub struct FileNotifier {
        path: PathBuf,
        events: Arc<OwnedFd>,
        watch: i32,
    }

    impl FileNotifier {
        /// Calls `on_notice` whenever a process notifies through the existing file `path`, until this is dropped.
        pub fn connect(path: &Path, on_notice: impl Fn() + Send + 'static) -> io::Result<Self> {
            let events = Arc::new(inotify::init(CreateFlags::CLOEXEC)?);
            let watch = inotify::add_watch(&events, path, WatchFlags::OPEN)?;
            let notifier = Self { path: path.to_owned(), events: events.clone(), watch };
            super::spawn_listener(move || listen(&events, on_notice))?;
            Ok(notifier)
        }

        pub fn notify(&self) -> io::Result<()> {
            File::open(&self.path).map(drop)
        }
    }

    fn listen(events: &OwnedFd, on_notice: impl Fn()) {
        let mut buffer = [MaybeUninit::uninit(); 1024];
        let mut reader = inotify::Reader::new(events, &mut buffer);
        loop {
            match reader.next() {
                Ok(event) if !event.events().contains(ReadFlags::IGNORED) => on_notice(),
                Err(Errno::INTR) => {}
                _ => return,
            }
        }
    }

    impl Drop for FileNotifier {
        fn drop(&mut self) {
            // This ends the listener. It fails only if the file is gone, which has ended the listener already.
            let _ = inotify::remove_watch(&self.events, self.watch);
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::fs::File;
    use std::io;
    use std::path::Path;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::time::Duration;

    use crate::fs::offsets::{read_exact_at, write_all_at};

    const POLL_INTERVAL: Duration = Duration::from_millis(5);

    /// A process notifies by writing a new number to the file, which the others poll.
    pub struct FileNotifier(Arc<File>);

    impl FileNotifier {
        pub fn connect(path: &Path, on_notice: impl Fn() + Send + 'static) -> io::Result<Self> {
            let file = Arc::new(File::options().read(true).write(true).open(path)?);
            let (watched, mut last_seen) = (Arc::downgrade(&file), number(&file));
            super::spawn_listener(move || {
                while let Some(latest) = watched.upgrade().map(|file| number(&file)) {
                    if std::mem::replace(&mut last_seen, latest) != latest {
                        on_notice();
                    }
                    std::thread::sleep(POLL_INTERVAL);
                }
            })?;
            Ok(Self(file))
        }

        pub fn notify(&self) -> io::Result<()> {
            static SENT: AtomicU32 = AtomicU32::new(0);
            let number = [std::process::id(), SENT.fetch_add(1, Ordering::Relaxed)].map(u32::to_le_bytes);
            write_all_at(&self.0, number.as_flattened(), 0)
        }
    }

    fn number(file: &File) -> Option<[u8; 8]> {
        let mut number = [0; 8];
        read_exact_at(file, &mut number, 0).ok().map(|()| number)
    }
}
