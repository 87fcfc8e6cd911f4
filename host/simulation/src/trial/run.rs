//! Runs trials: starts each one's users and workers, stops the faults, and applies the final checks.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use futures::future::{join_all, try_join_all, try_join3};
use parking_lot::Mutex;
use taskbag_storage::simulation::Faults;
use taskbag_worker::Config;
use tokio::time::{sleep, timeout};

use super::chains::ChainTrial;
use super::final_checks::check_final_state;
use super::setup::{FAULT_PERIOD, JOB_TIMEOUT, Trial};
use super::summary::Summary;
use super::user::User;
use crate::bug::Bug;
use crate::simulation::in_virtual_time;

/// One seed in this many has a trial of chained jobs as well.
const SEEDS_PER_CHAIN_TRIAL: u64 = 10;

/// Runs the trial of `seed`. The same seed always gives the same run.
pub fn run(seed: u64, bug: Option<Bug>) -> Result<Summary> {
    let outcome = std::panic::catch_unwind(|| {
        let mut summary = in_virtual_time(async { Trial::new(seed, bug).run().await })?;
        if seed.is_multiple_of(SEEDS_PER_CHAIN_TRIAL) && bug.is_none() {
            summary += in_virtual_time(async { ChainTrial::new(seed).run().await })?;
        }
        Ok(summary)
    });
    outcome.unwrap_or_else(|_| Err(anyhow!("it panicked"))).with_context(|| format!("seed {seed} fails"))
}

/// Runs trials on every core, until `max_failures` have failed. Returns the totals of those that passed, and the errors
/// of the others.
pub fn run_all(seeds: Range<u64>, bug: Option<Bug>, max_failures: usize) -> (Summary, Vec<anyhow::Error>) {
    let next_seed = AtomicU64::new(seeds.start);
    let total = Mutex::new(Summary::default());
    let failures = Mutex::new(Vec::new());
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                loop {
                    let seed = next_seed.fetch_add(1, Relaxed);
                    if seed >= seeds.end || failures.lock().len() >= max_failures {
                        break;
                    }
                    match run(seed, bug) {
                        Ok(summary) => *total.lock() += summary,
                        Err(failure) => failures.lock().push(failure),
                    }
                }
            });
        }
    });
    (total.into_inner(), failures.into_inner())
}

impl Trial {
    async fn run(&self) -> Result<Summary> {
        let sim = &self.sim;
        let rng = &sim.rng;
        sim.chaos.set(self.random_faults());
        let users: Vec<_> = (0..rng.within(1..=2)).map(|_| User::new(self)).collect();
        let lease = Duration::from_secs(rng.pick(&[6, 15, 15]));
        let workers = join_all((0..rng.within(1..=3)).map(|_| self.supervise_worker(lease)).collect::<Vec<_>>());
        let user_with_damage = rng.one_in(3).then(|| User::new(self));
        let clients = try_join3(
            try_join_all(users.iter().map(User::run_job)),
            try_join_all(user_with_damage.iter().map(User::run_damaged_job)),
            self.damage_pool_rows(),
        );
        let clients = timeout(FAULT_PERIOD + 4 * JOB_TIMEOUT, clients);
        let stop_faults = async {
            sleep(FAULT_PERIOD).await;
            sim.chaos.set(Faults::default());
            std::future::pending().await
        };
        let finished = tokio::select! {
            biased;
            finished = clients => finished.context("a client never returns")??.0,
            _ = workers => unreachable!("workers are restarted forever"),
            () = stop_faults => unreachable!("this future never ends"),
        };
        let summary = Summary {
            finished_jobs: finished.iter().flatten().count() as u64,
            runs: sim.plugin.starts().len() as u64,
            requests: sim.usage().requests(),
            faults: sim.chaos.injected(),
            damaged_rows: self.damaged_rows.get(),
            reused_tasks: 0,
            virtual_time: sim.elapsed(),
        };
        check_final_state(sim, finished.into_iter().flatten().collect()).await?;
        Ok(summary)
    }

    /// Keeps one worker running. During the fault period it also kills or drains the worker at random times, which
    /// fall between its storage calls.
    async fn supervise_worker(&self, lease: Duration) {
        let rng = &self.sim.rng;
        loop {
            let (slots, in_flight) = rng.pick(&[(1, 1), (1, 4), (2, 64)]);
            let grace = Duration::from_secs(rng.pick(&[0, 10]));
            let mut worker = self.sim.worker(Config { lease, in_flight, grace, ..Config::new(slots) });
            if timeout(rng.up_to(2 * FAULT_PERIOD), worker.ended()).await.is_err() {
                match (self.in_fault_period(), rng.one_in(2)) {
                    (true, true) => worker.process.crash(),
                    (true, false) => worker.drain().await,
                    (false, _) => worker.ended().await,
                }
            }
            sleep(rng.up_to(Duration::from_secs(3))).await;
        }
    }
}
