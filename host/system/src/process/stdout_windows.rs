//! Standard output on Windows, for a writer that must know which bytes reached the reader.

use std::fs::File;
use std::io::{self, Write};
use std::os::windows::io::AsHandle;

pub struct RawStdout {
    pipe: Option<File>,
}

impl RawStdout {
    pub const MAX_WRITE_BYTES: usize = 4096;

    pub fn open() -> Self {
        let file = io::stdout().as_handle().try_clone_to_owned().ok().map(File::from);
        Self { pipe: file.filter(|file| winapi_util::file::typ(file).is_ok_and(|kind| kind.is_pipe())) }
    }

    /// Blocks until the reader has all of `bytes`.
    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes)?;
        stdout.flush()?;
        // Syncing a pipe waits until it has been read, and fails if the reader closes it first.
        self.pipe.iter().try_for_each(File::sync_all)?;
        Ok(bytes.len())
    }

    /// None, since a write counts only once it has been read.
    pub fn unread_bytes(&self) -> u64 {
        0
    }
}
