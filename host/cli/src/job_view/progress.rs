//! The progress bar of a running job.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use taskbag_client::{Client, JobId, JobInfo, State, Status};
use tokio::time::sleep;

use super::summary;
use crate::context::Context;
use crate::output::{print_stderr, sanitize};

const REFRESH_INTERVAL: Duration = Duration::from_millis(250);
/// For a store that charges for each request.
const BILLED_REFRESH_INTERVAL: Duration = Duration::from_secs(2);
/// A worker that was started together with the job has reported by then.
const FIRST_WORKER_CHECK: Duration = Duration::from_secs(2);
const WORKER_CHECK_INTERVAL: Duration = Duration::from_secs(20);

/// Shows a bar if standard error is a terminal, and warns once if the job, or one that it needs, has no worker. It
/// never returns.
pub async fn report(context: &Context, client: &dyn Client, job: &JobInfo) {
    if job.is_paused {
        print_stderr(summary::paused(context, job.id));
    }
    let jobs = [&[job.id], &job.sources[..]].concat();
    tokio::join!(warn_if_unserved(context, client, &jobs), draw(client, job.id));
}

/// Warns once if one of `jobs` is running and has no worker. It never returns.
pub async fn warn_if_unserved(context: &Context, client: &dyn Client, jobs: &[JobId]) {
    sleep(FIRST_WORKER_CHECK).await;
    loop {
        for &job in jobs {
            if !client.has_worker(job).await.unwrap_or(true)
                && let Ok(job @ JobInfo { state: State::Running, .. }) = client.job(job).await
            {
                print_stderr(summary::no_worker(context, &job));
                return std::future::pending().await;
            }
        }
        sleep(WORKER_CHECK_INTERVAL).await;
    }
}

async fn draw(client: &dyn Client, job: JobId) {
    let style = ProgressStyle::with_template("{prefix:10} {wide_bar} {human_pos}/{human_len} {msg}");
    let bar = ProgressBar::no_length().with_finish(indicatif::ProgressFinish::AndClear);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    while !bar.is_hidden() {
        sleep(if client.is_billed() { BILLED_REFRESH_INTERVAL } else { REFRESH_INTERVAL }).await;
        if let Ok(status) = client.status(job).await
            && status.state == State::Running
        {
            show(&bar, &status);
        }
    }
}

/// Shows the unfinished phase with the most tasks left.
fn show(bar: &ProgressBar, status: &Status) {
    let Some(phase) = status.phases.iter().rev().max_by_key(|phase| phase.total.saturating_sub(phase.done)) else {
        return;
    };
    bar.set_prefix(sanitize(&phase.name));
    let time_left = phase.seconds_left.map(summary::time_left).unwrap_or_default();
    bar.set_message(if status.paused { "paused".into() } else { summary::waiting(status).unwrap_or(time_left) });
    bar.update(|state| {
        state.set_len(phase.total);
        state.set_pos(phase.done);
    });
}
