//! One simulated store, and the processes that use it.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use taskbag_protocol::{Env, Job, JobHandle, Pool, State};
use taskbag_storage::simulation::{Chaos, Faults, Process, StoreSpeed};
use taskbag_storage::{Meter, Properties, Store, Usage};
use taskbag_worker::{Compute, Config, Worker};
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::bug::Bug;
use crate::native::{NativeRunner, Plugin};
use crate::receiver::Receiver;
use crate::seeded_rng::SeededRng;

/// The time at which every simulation starts, since the Unix epoch.
const START_TIME: Duration = Duration::from_secs(1_800_000_000);

#[derive(Debug, Clone, Copy)]
pub struct SimulationConfig {
    pub seed: u64,
    pub speed: StoreSpeed,
    /// Overrides the default, which is a billed store with Azure's size limits.
    pub properties: Option<Properties>,
    /// How far a process's wall clock may be ahead or behind.
    pub clock_skew: Duration,
    pub bug: Option<Bug>,
}

impl Default for SimulationConfig {
    fn default() -> Self {
        Self { seed: 0, speed: StoreSpeed::AZURE, properties: None, clock_skew: Duration::ZERO, bug: None }
    }
}

pub struct Simulation {
    /// Injects faults. It starts with none enabled.
    pub chaos: Chaos,
    pub plugin: Plugin,
    pub receiver: Arc<Receiver>,
    /// A view of the pool for checks. It has no latency, faults or clock skew, and its requests are not counted.
    pub observer: Pool,
    pub(crate) rng: SeededRng,
    store: Store,
    meter: Meter,
    clock_skew: Duration,
    started: Instant,
}

/// Dropping it kills the worker.
pub struct SimulatedWorker {
    pub process: Process,
    shutdown: CancellationToken,
    running: AbortOnDropHandle<()>,
}

/// Runs `future` on one thread, under a clock that jumps ahead whenever every future is waiting.
pub fn in_virtual_time<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.expect("a runtime without threads or sockets cannot fail to start").block_on(future)
}

/// Waits until the job is no longer running, and returns it. Fails after `time_limit`.
pub async fn until_ended(handle: &JobHandle, time_limit: Duration) -> Result<Job> {
    let ended = async {
        loop {
            let job = handle.job().await?;
            if job.state != State::Running {
                return Ok(job);
            }
            sleep(Duration::from_secs(1)).await;
        }
    };
    timeout(time_limit, ended).await.with_context(|| format!("job {} never ends", handle.id()))?
}

impl Simulation {
    pub fn new(config: SimulationConfig, plugin: Plugin) -> Self {
        let rng = SeededRng::new(config.seed);
        let date = SystemTime::UNIX_EPOCH + START_TIME;
        let bare = Store::in_memory_at(date);
        let (mut store, meter) = bare.with_speed(config.speed).metered();
        store.properties = config.properties.unwrap_or(store.properties);
        if let Some(bug) = config.bug {
            store = bug.inject_into(&store);
        }
        Self {
            chaos: Chaos::new(rng.number(), Faults::default()),
            plugin,
            receiver: Arc::default(),
            observer: Pool::new(Store { properties: store.properties, ..bare }, Env::simulated(date, rng.number())),
            rng,
            store,
            meter,
            clock_skew: config.clock_skew,
            started: Instant::now(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Returns the storage usage of all processes so far.
    pub fn usage(&self) -> Usage {
        self.meter.usage()
    }

    /// Starts a process, and returns its view of the pool.
    pub fn process(&self) -> (Pool, Process) {
        let date = SystemTime::from(self.observer.env().now()) - self.clock_skew + self.rng.up_to(2 * self.clock_skew);
        let (store, process) = self.chaos.process(&self.store);
        (Pool::new(store, Env::simulated(date, self.rng.number())), process)
    }

    /// Runs `command` in a process of its own. Returns `None` if the process crashes.
    pub async fn client<T>(&self, command: impl AsyncFnOnce(Pool) -> T) -> Option<T> {
        let (pool, process) = self.process();
        tokio::select! {
            biased;
            () = process.crashed() => None,
            output = command(pool) => Some(output),
        }
    }

    /// Runs `command` in one process after another, until one neither crashes nor finds the store unavailable.
    pub async fn repeat<T>(
        &self,
        command: impl AsyncFn(Pool) -> taskbag_protocol::Result<T>,
    ) -> taskbag_protocol::Result<T> {
        loop {
            match self.client(&command).await {
                Some(Err(error)) if error.is_transient() => {}
                Some(outcome) => return outcome,
                None => {}
            }
        }
    }

    pub fn worker(&self, config: Config) -> SimulatedWorker {
        self.worker_with_max_version(u8::MAX, config)
    }

    /// Starts a worker that cannot run versions of the code later than `max_version`.
    pub fn worker_with_max_version(&self, max_version: u8, config: Config) -> SimulatedWorker {
        let (pool, process) = self.process();
        let shutdown = CancellationToken::new();
        let runner =
            NativeRunner { plugin: self.plugin.clone(), process: process.clone(), max_version, memory: Arc::default() };
        let worker = Worker::new(pool, config, Arc::new(runner), Compute::shared(), &shutdown);
        let worker = worker.with_notice_sender(self.receiver.clone());
        let watched = process.clone();
        let running = tokio::spawn(async move {
            tokio::select! {
                biased;
                () = watched.crashed() => {}
                () = worker.run() => {}
            }
        });
        SimulatedWorker { process, shutdown, running: AbortOnDropHandle::new(running) }
    }

    /// Keeps one worker running, by starting another whenever it dies.
    pub async fn supervise(&self, config: Config) -> ! {
        loop {
            self.worker(config.clone()).ended().await;
            sleep(Duration::from_secs(1)).await;
        }
    }
}

impl SimulatedWorker {
    /// Waits until the worker has crashed or shut down. Resumes its panic if it panicked.
    pub async fn ended(&mut self) {
        if let Err(error) = (&mut self.running).await {
            std::panic::resume_unwind(error.into_panic());
        }
    }

    /// Asks the worker to shut down, as SIGTERM does, and waits until it has.
    pub async fn drain(mut self) {
        self.shutdown.cancel();
        self.ended().await;
    }
}
