//! What one set of chained jobs must have produced.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use taskbag_protocol::{Job, JobHandle, ReadOptions, State};
use tokio::time::sleep;

use super::jobs::{Inputs, Jobs};
use super::plugin::FAIL;
use crate::simulation::{Simulation, until_ended};

/// Several times as long as a set of jobs needs.
const TIMEOUT: Duration = Duration::from_secs(3600);

impl Jobs {
    /// Waits for the jobs and checks them. `first` may have been removed, so it is checked through `chained`.
    pub async fn check(&self, sim: &Simulation, inputs: &Inputs, clock_skew: Duration) -> Result<()> {
        let (chained, last) = (until_ended(&self.chained, TIMEOUT).await?, until_ended(&self.last, TIMEOUT).await?);
        let circumstances = inputs.circumstances;
        if inputs.options == FAIL {
            let error = last.error.as_deref().unwrap_or_default();
            ensure!(chained.state == State::Failed && error.contains("told to fail"), "a failure was lost: {error}");
        } else {
            let first_output = circumstances.output(inputs.options, &inputs.file);
            check_output(&self.chained, &chained, circumstances.output("", &first_output)).await?;
            check_output(&self.last, &last, circumstances.output("", &[])).await?;
            let earliest = last.spec.not_before.max(chained.ended).context("it has no time")?;
            for (_, stats) in self.last.pack_stats().await? {
                ensure!(earliest.since(stats.started) <= 2 * clock_skew, "a job started too early");
            }
        }
        self.check_notice(sim, last.state).await?;

        let results: Vec<_> = inputs.items.iter().flat_map(|item| circumstances.results(&[*item])).collect();
        let fed_results = results.iter().flat_map(|result| circumstances.results(result)).collect();
        check_rows(&self.bag, results).await?;
        check_rows(&self.fed, fed_results).await
    }

    async fn check_notice(&self, sim: &Simulation, state: State) -> Result<()> {
        let settled = async {
            while self.last.job().await?.has_pending_notice() {
                sleep(Duration::from_secs(5)).await;
            }
            anyhow::Ok(())
        };
        tokio::time::timeout(TIMEOUT, settled).await.context("a notice is never settled")??;
        let attempts = sim.receiver.attempts(self.last.id());
        ensure!(attempts.iter().any(|attempt| attempt.is_accepted), "a notice was lost");
        ensure!(attempts.iter().all(|attempt| attempt.state == state), "a notice has the wrong state");
        Ok(())
    }
}

async fn check_output(handle: &JobHandle, job: &Job, expected: Vec<u8>) -> Result<()> {
    ensure!(job.state == State::Done, "a job is {}: {:?}", job.state, job.error);
    let output = &job.outputs.first().context("a job has no output")?.content;
    ensure!(handle.folder().get(output).await? == expected, "an output differs from a fresh run's");
    Ok(())
}

async fn check_rows(handle: &JobHandle, expected: Vec<Vec<u8>>) -> Result<()> {
    let job = until_ended(handle, TIMEOUT).await.context("a bag hangs")?;
    ensure!(job.state == State::Done, "a bag is {}: {:?}", job.state, job.error);
    let mut reader = handle.result_reader(ReadOptions::default());
    reader.start_pass(&job).await?;
    let mut results = Vec::new();
    while let rows @ [_, ..] = &reader.next_rows().await?[..] {
        for row in rows {
            results.push(handle.folder().get(&row.outcome.clone().map_err(anyhow::Error::msg)?).await?);
        }
    }
    ensure!(results == expected, "a bag's rows differ from a fresh run's");
    Ok(())
}
