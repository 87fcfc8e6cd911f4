//! Runs a workload on a simulated pool, and times it.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::FutureExt;
use parking_lot::Mutex;
use taskbag_protocol::{Data, Failure, Spec, State, TaskOptions, TaskRun};
use taskbag_storage::simulation::StoreSpeed;
use taskbag_worker::Config;
use tokio::time::{Instant, sleep};

use super::workload::Workload;
use crate::native::{Plugin, code};
use crate::simulation::{Simulation, SimulationConfig, in_virtual_time, until_ended};

/// The job is submitted this long after the workers start, while they still poll often.
const HEAD_START: Duration = Duration::from_millis(100);

#[derive(Debug, Clone)]
pub struct Timing {
    /// From submission to the job's end.
    pub elapsed: Duration,
    pub requests: u64,
    /// The total processor time of all tasks divided by the elapsed time.
    pub speed_up: f64,
    /// When each of the workload's tasks ran, counted from submission.
    pub runs: Vec<Range<Duration>>,
}

/// The stand-in for a job's plugin.
struct Imitation {
    workload: Workload,
    submitted: Instant,
    runs: Mutex<Vec<Range<Duration>>>,
}

impl Workload {
    pub fn time_on(self, workers: usize) -> Result<Timing> {
        let work = self.seconds();
        in_virtual_time(async {
            let runs = Mutex::new(vec![Range::default(); self.tasks.len()]);
            let imitation = Arc::new(Imitation { workload: self, submitted: Instant::now() + HEAD_START, runs });
            let shared = imitation.clone();
            let plugin = Plugin::new(move |run, _| shared.clone().run_task(run).boxed());
            let sim = Simulation::new(SimulationConfig::default(), plugin);
            let _workers: Vec<_> =
                (0..workers).map(|_| sim.worker(Config { in_flight: 1, ..Config::new(1) })).collect();
            sleep(HEAD_START).await;
            let handle = sim.process().0.new_job_handle();
            handle.submit(Spec::default(), code(1)).await?;
            let time_limit = Duration::from_secs_f64(2.0 * work + 60.0);
            let job = until_ended(&sim.observer.job_handle(handle.id()), time_limit).await?;
            ensure!(job.state == State::Done, "the job is {}: {:?}", job.state, job.error);
            let elapsed = job.ended.unwrap_or_default().since(job.created);
            let runs = imitation.runs.lock().clone();
            Ok(Timing { elapsed, requests: sim.usage().requests(), speed_up: work / elapsed.as_secs_f64(), runs })
        })
    }
}

impl Imitation {
    /// Imitates the recorded task whose index is at the start of the payload.
    async fn run_task(self: Arc<Self>, run: &mut TaskRun) -> Result<(), Failure> {
        let index = match run.payload() {
            Data::Inline(bytes) => bytes.first_chunk().map_or(0, |index| u32::from_le_bytes(*index) as usize),
            Data::Stored(_) => return Err(Failure::Permanent("a payload is too large to be measured".into())),
        };
        let (tasks, started) = (&self.workload.tasks, self.submitted.elapsed());
        let task = &tasks[index];
        let speed = StoreSpeed::AZURE;
        while !run.next_results(u32::MAX).await?.is_empty() {}
        let waiting =
            speed.latency.as_secs_f64() * task.blob_round_trips as f64 + task.blob_bytes as f64 / speed.bandwidth;
        sleep(Duration::from_secs_f64(task.seconds + waiting)).await;
        self.runs.lock()[index] = started..self.submitted.elapsed();
        run.emit(Data::Inline(vec![0; task.result_bytes].into())).await?;
        for &child in &task.children {
            run.spawn(self.payload(child), Some(&TaskOptions { phase: None, cost: Some(tasks[child].cost) })).await?;
        }
        match task.join {
            Some(join) => run.join(self.payload(join), None).await,
            None => Ok(()),
        }
    }

    fn payload(&self, index: usize) -> Data {
        let mut bytes = (index as u32).to_le_bytes().to_vec();
        bytes.resize(self.workload.tasks[index].payload_bytes.max(bytes.len()), 0);
        Data::Inline(bytes.into())
    }
}
