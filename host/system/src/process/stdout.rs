//! Standard output on Unix, for a writer that must know which bytes reached the reader.

use std::io::{self, Stdout};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::FileType;
use rustix::io::Errno;

const WRITE_TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };
const DRAIN_CHECK_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 1_000_000 };
/// How long the reader of a pipe gets to empty or close it at the end. A slower one is assumed to read everything.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

pub struct RawStdout(Stdout);

impl RawStdout {
    /// A pipe that is ready for writing takes this much without blocking.
    pub const MAX_WRITE_BYTES: usize = libc::PIPE_BUF;

    pub fn open() -> Self {
        Self(io::stdout())
    }

    /// Returns how many bytes were written, which is none if the reader has stalled for a moment.
    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        if !self.wait_for(PollFlags::OUT, &WRITE_TIMEOUT) {
            return Ok(0);
        }
        match rustix::io::write(&self.0, bytes) {
            Err(Errno::INTR | Errno::AGAIN) => Ok(0),
            written => Ok(written?),
        }
    }

    /// How many of the written bytes were still in the pipe when its reader closed it.
    pub fn unread_bytes(&self) -> u64 {
        if !rustix::fs::fstat(&self.0).is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Fifo) {
            return 0;
        }
        let unread = || rustix::io::ioctl_fionread(&self.0).unwrap_or(0);
        let started = Instant::now();
        while unread() > 0 && started.elapsed() < DRAIN_TIMEOUT {
            if self.wait_for(PollFlags::empty(), &DRAIN_CHECK_INTERVAL) {
                return unread();
            }
        }
        0
    }

    /// Whether one of `events` came in time. An error on the output, such as a closed pipe, always counts as one.
    fn wait_for(&self, events: PollFlags, timeout: &Timespec) -> bool {
        poll(&mut [PollFd::new(&self.0, events)], Some(timeout)).is_ok_and(|ready| ready > 0)
    }
}
