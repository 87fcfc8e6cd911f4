//! Stopping cleanly on a signal.

use anyhow::Result;
use taskbag_system::process::StopSignals;
use tokio_util::sync::CancellationToken;

/// Returns a token that Ctrl-C or SIGTERM cancels. A second signal ends the process at once, as SIGKILL would.
pub fn stop_requested() -> Result<CancellationToken> {
    let (requested, mut signals) = (CancellationToken::new(), StopSignals::listen()?);
    let notify = requested.clone();
    tokio::spawn(async move {
        signals.next().await;
        notify.cancel();
        signals.next().await;
        std::process::exit(1);
    });
    Ok(requested)
}
