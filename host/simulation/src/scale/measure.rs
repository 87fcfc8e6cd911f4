//! Records a workload from a real run in the sandbox.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use parking_lot::Mutex;
use taskbag_protocol::{Code, Content, Env, Failure, Origin, Pool, Spec, State, Step, TaskId, TaskRun};
use taskbag_sandbox::Sandbox;
use taskbag_storage::{Meter, Store};
use taskbag_system::process::process_cpu_time;
use taskbag_worker::{Compute, Config, LoadError, Program, Runner, SandboxRunner, Worker};
use tokio_util::sync::CancellationToken;

use super::round_trips::RoundTrips;
use super::workload::{TaskRecord, Workload};

/// The tasks in the order in which they were spawned, and the index of each.
#[derive(Default)]
struct Records {
    tasks: Vec<TaskRecord>,
    indexes: BTreeMap<TaskId, usize>,
}

/// A runner or a program whose runs are recorded.
struct Recording<T> {
    inner: T,
    meter: Meter,
    round_trips: RoundTrips,
    records: Arc<Mutex<Records>>,
}

impl Workload {
    /// Runs the job that was last submitted to the store at `location`, and records its tasks. No other worker may
    /// serve the job.
    ///
    /// It measures processor time, so other programs on the machine have little effect.
    #[tokio::main(flavor = "current_thread")]
    pub async fn measure(location: &str, cache_dir: Option<PathBuf>) -> Result<Self> {
        let round_trips = RoundTrips::default();
        let (pool, meter) = Pool::new(round_trips.count_in(Store::open(location).await?), Env::system()).metered();
        let job =
            pool.jobs().await?.into_iter().next().filter(|job| job.state == State::Running && !job.spec.is_open_bag);
        let job = job.with_context(|| format!("no job waits in {location}: start one with `taskbag run --detach`"))?.id;
        let sandbox = Sandbox::new(taskbag_sandbox::Config {
            cache_dir,
            precompiled: Default::default(),
            max_instances: 1,
            network: Default::default(),
        });
        let inner = SandboxRunner { sandbox, secrets: Default::default(), extras: Default::default() };
        let runner = Arc::new(Recording { inner, meter, round_trips, records: Arc::default() });
        let config =
            Config { in_flight: 1, only_jobs: vec![job], exit_when_idle: Some(Duration::ZERO), ..Config::new(1) };
        Worker::new(pool.clone(), config, runner.clone(), Compute::threads(1)?, &CancellationToken::new()).run().await;
        let job = pool.job_handle(job).job().await?;
        ensure!(job.state == State::Done, "the job is {}: {}", job.state, job.error.unwrap_or_default());
        Ok(Self { tasks: std::mem::take(&mut runner.records.lock().tasks) })
    }
}

#[async_trait]
impl Runner for Recording<SandboxRunner> {
    async fn load(&self, pool: &Pool, code: &Code, spec: &Spec) -> Result<Arc<dyn Program>, LoadError> {
        let inner = self.inner.load(pool, code, spec).await?;
        let (meter, round_trips, records) = (self.meter.clone(), self.round_trips.clone(), self.records.clone());
        Ok(Arc::new(Recording { inner, meter, round_trips, records }))
    }

    fn memory_in_use(&self) -> u64 {
        self.inner.memory_in_use()
    }
}

#[async_trait]
impl Program for Recording<Arc<dyn Program>> {
    async fn run(&self, run: TaskRun) -> (TaskRun, Result<(), Failure>) {
        let started = process_cpu_time();
        let (before, round_trips_before) = (self.meter.usage(), self.round_trips.total());
        let (run, outcome) = self.inner.run(run).await;
        let seconds = (process_cpu_time() - started).as_secs_f64();
        let after = self.meter.usage();
        let mut records = self.records.lock();
        let Some(index) = records.index_of(&run) else {
            return (run, Err(Failure::Permanent("another worker has run some of the job".into())));
        };
        let children = run.effects().children.iter().enumerate();
        let children = children.map(|(index, step)| records.add(run.id().child(index), step)).collect();
        let join = run.effects().join.as_ref().map(|step| records.add(run.id().join(), step));
        // A task that checkpoints has several runs.
        let task = &mut records.tasks[index];
        task.seconds += seconds;
        task.result_bytes += run.effects().results.iter().map(Content::weight).sum::<usize>();
        task.blob_requests += after.blob_reads + after.blob_writes - before.blob_reads - before.blob_writes;
        task.blob_round_trips += self.round_trips.total() - round_trips_before;
        task.blob_bytes += after.bytes_read + after.bytes_written - before.bytes_read - before.bytes_written;
        task.children = children;
        task.join = join;
        (run, outcome)
    }
}

impl Records {
    fn index_of(&mut self, run: &TaskRun) -> Option<usize> {
        if run.origin() == Origin::Start && self.tasks.is_empty() {
            self.indexes.insert(run.id(), 0);
            self.tasks.push(TaskRecord::default());
        }
        self.indexes.get(&run.id()).copied()
    }

    fn add(&mut self, id: TaskId, step: &Step) -> usize {
        *self.indexes.entry(id).or_insert_with(|| {
            let (phase, cost, payload_bytes) = (step.phase.to_string(), step.cost.into(), step.payload.weight());
            self.tasks.push(TaskRecord { phase, cost, payload_bytes, ..TaskRecord::default() });
            self.tasks.len() - 1
        })
    }
}
