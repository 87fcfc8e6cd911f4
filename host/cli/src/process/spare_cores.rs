//! `--slots auto`: following how many cores other programs leave to this one.

use std::time::Duration;

use taskbag_system::process::CpuLoad;

const INTERVAL: Duration = Duration::from_secs(2);

/// Calls `use_cores` with the number of spare cores at every interval. It never returns.
pub async fn follow(use_cores: impl Fn(usize)) {
    let mut load = CpuLoad::start();
    loop {
        tokio::time::sleep(INTERVAL).await;
        if let Some(spare) = load.spare_cores() {
            use_cores(spare);
        }
    }
}
