//! Printing rows while keeping track of which ones reached the reader, so that a taker can give back the rest.

use std::collections::VecDeque;
use std::io::ErrorKind;

use anyhow::{Context, Result};
use taskbag_client::RowKey;
use taskbag_system::process::RawStdout;
use tokio_util::sync::CancellationToken;

use super::terminal::PipeClosed;

/// The most that a pipe holds, unless an administrator raises Linux's limit.
const MAX_PIPE_BYTES: u64 = 1 << 20;

/// Writes rows to standard output. Its methods block.
pub struct RowPrinter {
    stdout: RawStdout,
    stop: CancellationToken,
    queued: Vec<u8>,
    written_bytes: u64,
    /// The rows that may not have reached the reader, each with the offset of its end in the output.
    recent: VecDeque<(RowKey, u64)>,
}

impl RowPrinter {
    pub fn new(header: Vec<u8>, stop: CancellationToken) -> Self {
        Self { stdout: RawStdout::open(), stop, queued: header, written_bytes: 0, recent: VecDeque::new() }
    }

    pub fn queue(&mut self, key: RowKey, line: &[u8]) {
        self.queued.extend_from_slice(line);
        self.recent.push_back((key, self.written_bytes + self.queued.len() as u64));
    }

    /// Writes what is queued. Returns early once `stop` is cancelled, even if the reader has stalled.
    pub fn flush(&mut self) -> Result<()> {
        let queued = std::mem::take(&mut self.queued);
        let mut rest = &queued[..];
        while !rest.is_empty() && !self.stop.is_cancelled() {
            match self.stdout.write(&rest[..self.next_write_size(rest.len())]) {
                Ok(count) => {
                    rest = &rest[count..];
                    self.written_bytes += count as u64;
                }
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return Err(PipeClosed.into()),
                Err(error) => return Err(error).context("cannot write to standard output"),
            }
        }
        let surely_read = self.written_bytes.saturating_sub(MAX_PIPE_BYTES);
        self.recent.drain(..self.rows_within(surely_read));
        Ok(())
    }

    /// The rows that were not written in full, or that were still in the pipe when its reader closed it.
    pub fn into_undelivered(self) -> Vec<RowKey> {
        let delivered = self.rows_within(self.written_bytes.saturating_sub(self.stdout.unread_bytes()));
        self.recent.into_iter().skip(delivered).map(|(key, _)| key).collect()
    }

    /// Ends the write at the end of a row if possible, so that stopping leaves no half line.
    fn next_write_size(&self, queued_bytes: usize) -> usize {
        let whole_rows = self.rows_within(self.written_bytes + RawStdout::MAX_WRITE_BYTES as u64);
        match whole_rows.checked_sub(1).map(|last| self.recent[last].1) {
            Some(end) if end > self.written_bytes => (end - self.written_bytes) as usize,
            _ => queued_bytes.min(RawStdout::MAX_WRITE_BYTES),
        }
    }

    /// How many of the recent rows end within the first `bytes` of the output.
    fn rows_within(&self, bytes: u64) -> usize {
        self.recent.partition_point(|(_, end)| *end <= bytes)
    }
}
