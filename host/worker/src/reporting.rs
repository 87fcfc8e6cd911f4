//! Writes this worker's report to the pool's worker list.

use std::time::Duration;

use taskbag_protocol::WorkerReport;
use tokio::time::sleep;

use crate::context::WorkerContext;

const REPORT_INTERVAL_BILLED: Duration = Duration::from_secs(60);
const REPORT_INTERVAL_FREE: Duration = Duration::from_secs(2);

/// Returns the report of a worker that has just started.
pub(crate) fn initial_report(worker: &WorkerContext) -> WorkerReport {
    let WorkerContext { id, pool, config, .. } = worker;
    let now = pool.env().now();
    WorkerReport {
        id: *id,
        machine: config.machine.clone(),
        process: std::process::id(),
        version: env!("CARGO_PKG_VERSION").into(),
        slots: config.slots,
        in_flight: config.in_flight,
        group: config.group.clone(),
        secrets: config.secrets.clone(),
        only_jobs: config.only_jobs.clone(),
        started: now,
        at: now,
        interval: if pool.store().properties.billed { REPORT_INTERVAL_BILLED } else { REPORT_INTERVAL_FREE },
        running: Vec::new(),
        slowdown: None,
    }
}

/// Updates and writes `report` at its interval. Never returns.
pub(crate) async fn report_periodically(worker: &WorkerContext, mut report: WorkerReport) {
    loop {
        report.at = worker.pool.env().now();
        report.running = worker.long_tasks.running();
        report.slots = worker.admission.slots();
        report.slowdown = worker.speed.slowdown();
        if let Err(error) = worker.pool.report_worker(&report).await {
            tracing::debug!("could not report to the worker list: {error}");
        }
        sleep(report.interval).await;
    }
}
