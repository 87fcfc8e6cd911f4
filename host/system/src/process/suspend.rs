//! Ctrl-Z, on Unix.

use std::{io, mem, ptr, thread};

use tokio::signal::unix::{SignalKind, signal};

pub(super) fn listen(handler: fn(fn())) -> io::Result<()> {
    // A shell makes the commands inside `$(...)` ignore the signal.
    if is_ignored() {
        return Ok(());
    }
    // A thread of its own, since the command's may be blocked on a pipe.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut requests = runtime.block_on(async { signal(SignalKind::from_raw(libc::SIGTSTP)) })?;
    let listen = move || {
        while runtime.block_on(requests.recv()).is_some() {
            handler(suspend);
        }
    };
    thread::Builder::new().name("suspend".into()).spawn(listen).map(drop)
}

#[expect(unsafe_code, reason = "signal actions have no safe interface")]
fn is_ignored() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and the call only reads the current one into it.
    unsafe {
        let mut current: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGTSTP, ptr::null(), &mut current);
        current.sa_sigaction == libc::SIG_IGN
    }
}

/// Takes the signal's default action, and returns once the process is resumed.
///
/// SIGSTOP would be simpler, but it also stops a process that has no shell to resume it.
#[expect(unsafe_code, reason = "signal actions have no safe interface")]
fn suspend() {
    // SAFETY: all zeros is the default action, and the handler that is put back is the one that was installed.
    unsafe {
        let (default, mut handler): (libc::sigaction, libc::sigaction) = (mem::zeroed(), mem::zeroed());
        libc::sigaction(libc::SIGTSTP, &default, &mut handler);
        libc::raise(libc::SIGTSTP);
        libc::sigaction(libc::SIGTSTP, &handler, ptr::null_mut());
    }
}
