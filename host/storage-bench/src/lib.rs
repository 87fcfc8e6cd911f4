//! Measures a store's blobs, queues and table, with the workloads of the AzureBench suite.

mod args;
mod chart;
mod report;
mod worker;
mod workloads;

use anyhow::{Context, Result, anyhow};
use futures::{StreamExt, TryStreamExt, stream};
use taskbag_storage::{Settings, Store, without_password};
use tokio::task::JoinSet;

pub use crate::args::{Args, Suite};
use crate::chart::ChartFile;
pub use crate::report::{Latency, Measurement, Report};
use crate::worker::Worker;

const PARALLEL_DELETES: usize = 16;

/// Measures the store at `location`, and removes what it made there, even after a failure or Ctrl-C.
pub async fn run(location: &str, args: &Args) -> Result<Report> {
    run_with(location, &Settings::from_env(), args).await
}

/// Like [`run`], but takes nothing from the environment.
pub async fn run_with(location: &str, settings: &Settings, args: &Args) -> Result<Report> {
    let chart = args.chart.as_deref().map(ChartFile::create).transpose()?;
    let store = Store::open_with(location, settings).await?;
    let mut report = Report { store: without_password(location), measurements: Vec::new() };
    for &count in &args.workers {
        let (prefix, mut workers) = (format!("bench-{:012x}", rand::random::<u64>() >> 16), JoinSet::new());
        let round = async {
            for number in 0..count {
                let worker = Worker::open(location, settings, &prefix, number, count).await?;
                workers.spawn(workloads::run(worker, args.clone()));
            }
            let mut phases = Vec::new();
            while let Some(done) = workers.join_next().await {
                phases.push(done??);
            }
            Ok(report::combine(&phases))
        };
        let measured = tokio::select! {
            measured = round => measured,
            Ok(()) = tokio::signal::ctrl_c() => Err(anyhow!("the benchmark was interrupted")),
        };
        workers.shutdown().await;
        let cleaned = clean_up(&store, &prefix, count).await;
        report.measurements.extend(measured?);
        cleaned.with_context(|| format!("cannot remove the benchmark's data, whose names start with {prefix}"))?;
    }
    if let Some(chart) = chart {
        chart.draw(&report)?;
    }
    Ok(report)
}

async fn clean_up(Store { queues, blobs, table, .. }: &Store, prefix: &str, workers: u16) -> Result<()> {
    for queue in queues.list(prefix).await? {
        queues.destroy(&queue).await?;
    }
    let deletions = stream::iter(blobs.list(prefix).await?).map(|blob| async move { blobs.delete(&blob.name).await });
    deletions.buffer_unordered(PARALLEL_DELETES).try_collect::<()>().await?;
    for number in 0..workers {
        table.delete_prefix(&worker::name(prefix, number), "").await?;
    }
    Ok(table.delete_prefix(prefix, "").await?)
}
