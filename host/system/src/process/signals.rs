//! Requests to stop or suspend this process.

use std::io;

#[cfg(unix)]
use tokio::signal::unix;
#[cfg(windows)]
use tokio::signal::windows;

/// Ctrl-C and SIGTERM.
#[cfg(unix)]
pub struct StopSignals(unix::Signal, unix::Signal);

/// Ctrl-C, Ctrl-Break and the closing of the console.
#[cfg(windows)]
pub struct StopSignals(windows::CtrlC, windows::CtrlBreak, windows::CtrlClose);

impl StopSignals {
    /// From now on, these signals no longer end the process.
    pub fn listen() -> io::Result<Self> {
        #[cfg(unix)]
        return Ok(Self(unix::signal(unix::SignalKind::interrupt())?, unix::signal(unix::SignalKind::terminate())?));
        #[cfg(windows)]
        return Ok(Self(windows::ctrl_c()?, windows::ctrl_break()?, windows::ctrl_close()?));
    }

    pub async fn next(&mut self) {
        #[cfg(unix)]
        tokio::select! { _ = self.0.recv() => {}, _ = self.1.recv() => {} }
        #[cfg(windows)]
        tokio::select! { _ = self.0.recv() => {}, _ = self.1.recv() => {}, _ = self.2.recv() => {} }
    }
}

/// Makes Ctrl-Z call `handler`, whose argument suspends the process until it is resumed. Windows has no such key.
pub fn around_suspend(_handler: fn(fn())) -> io::Result<()> {
    #[cfg(unix)]
    super::suspend::listen(_handler)?;
    Ok(())
}
