//! The threads that a command runs on. Guests have their own, so these only move data and wait for the store.

use tokio::runtime::{Builder, Runtime};

/// How many cores this process may use.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A [light](crate::cli::Command::is_light) command runs on one thread, which saves a millisecond at start-up.
pub fn start(is_light: bool) -> std::io::Result<Runtime> {
    if is_light {
        return Builder::new_current_thread().enable_all().build();
    }
    let cores = cores();
    taskbag_system::process::limit_heaps(cores.max(2));
    Builder::new_multi_thread().worker_threads(cores).enable_all().build()
}
