//! Runs a chain trial: several sets of jobs, while earlier ones are removed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::{join_all, try_join_all};
use taskbag_protocol::{Error, JobHandle, Pool, State};
use taskbag_storage::simulation::{Faults, StoreSpeed};
use taskbag_worker::Config;
use tokio::time::sleep;

use super::jobs::{Inputs, Jobs};
use super::plugin::{Circumstances, FAIL, READ_OUTSIDE, mixing_plugin};
use crate::seeded_rng::SeededRng;
use crate::simulation::{Simulation, SimulationConfig};
use crate::trial::final_checks::{check_final_state, collect_garbage};
use crate::trial::summary::Summary;

const SETS: u8 = 3;

pub struct ChainTrial {
    sim: Simulation,
    clock_skew: Duration,
    outside: Arc<AtomicU8>,
}

impl ChainTrial {
    pub fn new(seed: u64) -> Self {
        let rng = SeededRng::new(seed);
        let speed = StoreSpeed { latency: Duration::from_millis(rng.pick(&[2, 20, 200])), ..StoreSpeed::AZURE };
        let clock_skew = Duration::from_secs(rng.pick(&[0, 0, 30]));
        let config = SimulationConfig { seed: rng.number(), speed, clock_skew, ..SimulationConfig::default() };
        let outside = Arc::<AtomicU8>::default();
        Self { sim: Simulation::new(config, mixing_plugin(outside.clone())), clock_skew, outside }
    }

    pub async fn run(&self) -> Result<Summary> {
        let (sim, rng) = (&self.sim, &self.sim.rng);
        let chance = rng.pick(&[0.005, 0.01, 0.03]);
        sim.chaos.set(Faults { crash: chance / 4.0, ..Faults::all(chance, Duration::from_secs(rng.pick(&[1, 40]))) });
        let workers = join_all(Vec::from_iter((0..rng.within(1..=3)).map(|_| sim.supervise(Config::new(2)))));
        let reused_tasks = tokio::select! {
            biased;
            reused_tasks = self.run_sets() => reused_tasks?,
            _ = workers => unreachable!("workers are restarted forever"),
        };
        let summary = Summary {
            runs: sim.plugin.starts().len() as u64,
            requests: sim.usage().requests(),
            faults: sim.chaos.injected(),
            reused_tasks,
            virtual_time: sim.elapsed(),
            ..Summary::default()
        };
        for job in sim.observer.jobs().await?.iter().filter(|job| job.state == State::Failed) {
            sim.observer.job_handle(job.id).remove().await?;
        }
        check_final_state(sim, Vec::new()).await?;
        Ok(summary)
    }

    /// Returns how many tasks were reused.
    async fn run_sets(&self) -> Result<u64> {
        let (sim, rng) = (&self.sim, &self.sim.rng);
        let mut inputs = Inputs {
            number: 0,
            circumstances: Circumstances { version: 1, outside: 0 },
            options: rng.pick(&["", "", READ_OUTSIDE]),
            file: vec![0; 2000],
            items: (0..rng.within(1..=8)).map(|_| rng.number() as u8).collect(),
        };
        let (mut earlier, mut reused_tasks) = (Vec::new(), 0);
        for _ in 0..SETS {
            self.change(&mut inputs);
            let jobs = Jobs::submit(sim, &inputs).await?;
            // Removing `first` must wait for `chained`. Removing an earlier job must only cost its reuse.
            let doomed: Vec<_> = earlier.drain(..).chain([jobs.first.clone()]).filter(|_| rng.one_in(3)).collect();
            let removals = try_join_all(Vec::from_iter(doomed.iter().map(|job| self.remove_soon(job))));
            futures::try_join!(jobs.check(sim, &inputs, self.clock_skew), removals)?;
            for handle in jobs.all() {
                let pack_stats = handle.pack_stats().await?;
                let phases = pack_stats.iter().flat_map(|(_, stats)| stats.phases.values());
                reused_tasks += phases.map(|phase| phase.reused).sum::<u64>();
                earlier.push(handle.clone());
            }
            collect_garbage(&sim.observer).await?;
        }
        ensure!(sim.observer.jobs().await?.len() <= 5 * usize::from(SETS), "a submission has made several jobs");
        Ok(reused_tasks)
    }

    fn change(&self, inputs: &mut Inputs) {
        let rng = &self.sim.rng;
        inputs.number += 1;
        inputs.circumstances.outside = inputs.number;
        self.outside.store(inputs.number, Relaxed);
        match rng.within(0..=7) {
            0 => inputs.circumstances.version += 1,
            1 => inputs.options = rng.pick(&["", FAIL, READ_OUTSIDE]),
            2 | 3 => inputs.file[1999] += 1,
            _ => {}
        }
        for item in inputs.items.iter_mut().filter(|_| rng.one_in(4)) {
            *item = rng.number() as u8;
        }
    }

    /// Goes on trying for as long as another job needs this one.
    async fn remove_soon(&self, job: &JobHandle) -> Result<()> {
        loop {
            sleep(self.sim.rng.up_to(Duration::from_secs(10))).await;
            match self.sim.repeat(async |pool: Pool| pool.job_handle(job.id()).remove().await).await {
                Ok(()) | Err(Error::Unknown(_)) => return Ok(()),
                Err(Error::Invalid(why)) if why.contains("is needed by") => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}
