//! The names and limits that a system gives a process.

/// The usual name of the Python 3 interpreter.
pub const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// The error that Wasmtime passes on when the system refuses it memory.
#[cfg(unix)]
pub type MemoryMapError = rustix::io::Errno;
#[cfg(windows)]
pub type MemoryMapError = std::io::Error;

pub fn host_name() -> String {
    #[cfg(unix)]
    return rustix::system::uname().nodename().to_string_lossy().into_owned();
    #[cfg(windows)]
    return sysinfo::System::host_name().unwrap_or_default();
}

/// `None` if there is no limit.
pub fn max_open_files() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(windows)]
    return None;
}

/// Runs `main` with the 8 MiB of stack that Unix gives the main thread. Windows gives it one.
pub fn with_main_stack<T: Send + 'static>(main: fn() -> T) -> T {
    if cfg!(unix) {
        return main();
    }
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(main).expect("cannot start a thread");
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// By default glibc makes eight heaps for each core, and each keeps the memory of the blobs that it once held.
pub fn limit_heaps(_count: usize) {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the allocator's settings have no safe interface")]
    // SAFETY: it takes plain numbers, and locks the allocator itself.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, _count as libc::c_int);
    }
}
