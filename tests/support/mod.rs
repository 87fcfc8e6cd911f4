//! What the tests share: pools, processes, sample layers and a mock web site.

pub mod layers;
mod pool;
mod process;
pub mod site;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use pool::Pool;
pub use process::Process;

/// Generous, since a slow machine must not fail a test.
const PATIENCE: Duration = Duration::from_secs(300);

/// Polls until `condition` gives something.
pub fn until<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = condition() {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A path from the root of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// Runs a future of the libraries', for a look behind the command line.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: std::sync::LazyLock<tokio::runtime::Runtime> =
        std::sync::LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in: {text}");
}

/// Makes a test for each store of each function that takes a [`Pool`].
macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn local() {
                super::$test(crate::support::Pool::local());
            }

            #[test]
            fn azurite() {
                super::$test(crate::support::Pool::azure());
            }
        }
    )*};
}
pub(crate) use on_both_stores;
