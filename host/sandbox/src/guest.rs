//! Everything that the host keeps for one instance.

use std::sync::Arc;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use taskbag_protocol::{Failure, TaskRun};
use wasmtime::component::ResourceTable;
use wasmtime::{Engine, Store, UpdateDeadline, format_err};
use wasmtime_wasi::{WasiCtx, WasiCtxBuilder};
use wasmtime_wasi_http::WasiHttpCtx;

use crate::clock::Clock;
use crate::command::process::Process;
use crate::command::task::CommandTask;
use crate::net::Requests;
use crate::runtime::console::{Channel, Console};
use crate::runtime::memory::MemoryMeter;
use crate::runtime::time_limit::TimeLimit;
use crate::{Network, Profile, Secrets};

/// Readers, writers and task options. What they hold counts as the task's memory.
pub(crate) const MAX_HANDLES: usize = 100_000;
/// Streams, timers and HTTP messages. Each is small, but none counts as the task's memory.
pub(crate) const MAX_WASI_HANDLES: usize = 1_000;

/// The state behind an instance's imports.
pub(crate) struct Guest {
    pub task: TaskContext,
    pub memory: MemoryMeter,
    pub handles: ResourceTable,
    pub wasi: WasiCtx,
    pub wasi_handles: ResourceTable,
    pub http: WasiHttpCtx,
    /// Absent for a plugin, which has no file system.
    pub command: Option<CommandTask>,
    /// Set only for a preview 1 command.
    pub process: Option<Process>,
}

/// The task that an instance runs, with its secrets, console, clock and HTTP requests.
pub(crate) struct TaskContext {
    /// Absent while a manifest is read.
    pub run: Option<TaskRun>,
    pub secrets: Secrets,
    pub console: Console,
    pub requests: Requests,
    pub time_limit: Arc<TimeLimit>,
    pub clock: Clock,
}

impl Guest {
    pub const NO_TASK: &str = "it called an import, which `manifest` may not do";

    pub fn new(
        run: Option<TaskRun>,
        secrets: Secrets,
        network: Network,
        memory: MemoryMeter,
        time_limit: Arc<TimeLimit>,
        command: Option<CommandTask>,
    ) -> Self {
        let console = Console::default();
        let requests = Requests::new(network, console.clone(), time_limit.clone());
        let mut wasi = wasi_context(run.as_ref().map(TaskRun::seed).unwrap_or_default(), &console);
        if let Some(command) = &command {
            command.connect(&mut wasi);
        }
        let clock = Clock::new(run.as_ref().is_some_and(TaskRun::has_fixed_clock));
        Self {
            wasi: wasi.build(),
            task: TaskContext { run, secrets, console, requests, time_limit, clock },
            memory,
            handles: table_for(MAX_HANDLES),
            wasi_handles: table_for(MAX_WASI_HANDLES),
            http: WasiHttpCtx::new(),
            command,
            process: None,
        }
    }

    /// Makes a store whose guest keeps to its memory limit, and yields at every tick.
    pub fn into_store(self, engine: &Engine, profile: Option<Profile>) -> Store<Self> {
        let mut store = Store::new(engine, self);
        store.limiter(|guest| &mut guest.memory);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |mut store| {
            if let Some(profile) = &profile {
                profile.sample(&store);
            }
            let task = &mut store.data_mut().task;
            task.log_printed();
            task.time_limit.tick()?;
            Ok(UpdateDeadline::YieldCustom(1, Box::pin(task.time_limit.clone().yield_now())))
        });
        store
    }

    pub fn run(&mut self) -> wasmtime::Result<&mut TaskRun> {
        self.task.run()
    }
}

impl TaskContext {
    pub fn run(&mut self) -> wasmtime::Result<&mut TaskRun> {
        self.run.as_mut().ok_or_else(|| format_err!(Guest::NO_TASK))
    }

    /// Moves the lines that the guest has printed to the task's log.
    pub fn log_printed(&mut self) {
        let lines = self.console.take_lines();
        if let Some(run) = &mut self.run {
            lines.into_iter().for_each(|line| run.log(self.secrets.redact(line)));
        }
    }

    /// Keeps secrets out of a failure's message.
    pub fn redact(&self, failure: Failure) -> Failure {
        failure.map_message(|message| self.secrets.redact(message))
    }
}

/// WASI with random numbers and a console, and with no files, environment or sockets.
///
/// All random numbers follow from `seed`, by a generator whose output is the same in every release.
fn wasi_context(seed: [u8; 32], console: &Console) -> WasiCtxBuilder {
    let stream = |number| {
        let mut generator = ChaCha8Rng::from_seed(seed);
        generator.set_stream(number);
        generator
    };
    let mut builder = WasiCtx::builder();
    builder
        .stdout(console.stream(Channel::Stdout))
        .stderr(console.stream(Channel::Stderr))
        .secure_random(stream(0))
        .insecure_random(stream(1))
        .insecure_random_seed(stream(2).random())
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false);
    builder
}

fn table_for(max_handles: usize) -> ResourceTable {
    let mut table = ResourceTable::new();
    table.set_max_capacity(max_handles);
    table
}
