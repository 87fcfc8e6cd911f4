//! Compiled and linked code, and the pool in which its instances run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use taskbag_protocol::{Failure, TaskRun};
use tokio::sync::Semaphore;
use wasmtime::component::{Component, Linker};
use wasmtime::{Engine, InstancePre, Store};
use wasmtime_wasi::I32Exit;
use wasmtime_wasi::p2::bindings::CommandPre;

use crate::capability::bindings::TaskPluginPre;
use crate::capability::bindings::exports::taskbag::task::plugin;
use crate::command::process::Process;
use crate::command::task::CommandTask;
use crate::comparison::{self, Measure, Observed};
use crate::compiled::Compiled;
use crate::component::command::PREVIEW1_ENTRY;
use crate::component::interfaces::{HostInterface, PLUGIN_INTERFACE, short_name};
use crate::diagnosis::GuestKind;
use crate::guest::Guest;
use crate::runtime::engine;
use crate::runtime::memory::MemoryMeter;
use crate::runtime::ticker::Ticker;
use crate::runtime::time_limit::TimeLimit;
use crate::{Error, Network, Profile, Result, Secrets, capability, diagnosis, link};

/// What a run gets from its worker rather than from its job. The default is none of these.
#[derive(Clone, Default)]
pub struct RunOptions {
    /// The secrets that the task may read.
    pub secrets: Secrets,
    /// Whether the failure of a guest that was stopped includes a backtrace.
    pub backtrace: bool,
    /// Where to sample the guest's call stacks into.
    pub profile: Option<Profile>,
}

/// What a guest returned, or else why it was stopped.
type Returned = wasmtime::Result<Result<(), plugin::Failure>>;

/// What all of a sandbox's programs share.
pub(crate) struct InstancePool {
    pub engine: Engine,
    linker: Linker<Guest>,
    ticker: Ticker,
    network: Network,
    /// Wasmtime refuses an instance that its pool has no space for, so tasks queue here.
    shares: Semaphore,
    memory_in_use: Arc<AtomicU64>,
}

impl InstancePool {
    pub fn new(max_instances: u32, network: Network) -> Result<Self> {
        let shares = engine::pool_shares(max_instances);
        let engine = engine::for_tasks(shares).map_err(Error::host)?;
        Ok(Self {
            linker: capability::linker(&engine).map_err(Error::host)?,
            ticker: Ticker::start(engine.clone()).map_err(Error::host)?,
            engine,
            network,
            shares: Semaphore::new(shares as usize),
            memory_in_use: Arc::default(),
        })
    }

    pub fn memory_in_use(&self) -> u64 {
        self.memory_in_use.load(Relaxed)
    }

    /// Returns a linker with stubs for the interfaces whose short name is `import`.
    fn linker_without(&self, component: &Component, import: &str) -> Result<Linker<Guest>> {
        let ty = component.component_type();
        let names = ty.imports(&self.engine).map(|(name, _)| name);
        let unfilled = names.filter(|name| short_name(name) == import && HostInterface::parse(name).is_none());
        let mut linker = self.linker.clone();
        link::stub(&mut linker, component, &Vec::from_iter(unfilled.map(String::from))).map_err(Error::host)?;
        Ok(linker)
    }
}

/// A WASI command, or a plugin with its imports filled, ready to run any number of tasks at once. It is cheap to clone.
#[derive(Clone)]
pub struct Program(Arc<Linked>);

struct Linked {
    entry: Entry,
    shares: u32,
    pool: Arc<InstancePool>,
}

/// How an instance is made and called.
enum Entry {
    Plugin(TaskPluginPre<Guest>),
    Command(CommandPre<Guest>),
    Preview1Command(InstancePre<Guest>),
}

impl Entry {
    fn component(&self) -> Option<&Component> {
        match self {
            Self::Plugin(plugin) => Some(plugin.instance_pre().component()),
            Self::Command(command) => Some(command.instance_pre().component()),
            Self::Preview1Command(_) => None,
        }
    }
}

impl Program {
    /// A call to the import `left_out` ends the guest.
    pub(crate) fn new(pool: Arc<InstancePool>, compiled: &Compiled, left_out: Option<&str>) -> Result<Self> {
        let entry = match compiled {
            Compiled::Module(module) => Entry::Preview1Command(link::prelink_preview1(module)?),
            Compiled::Component(component) => {
                let linked = match left_out {
                    Some(import) => link::prelink(&pool.linker_without(component, import)?, component)?,
                    None => link::prelink(&pool.linker, component)?,
                };

                match component.get_export_index(None, PLUGIN_INTERFACE) {
                    Some(_) => Entry::Plugin(link::as_plugin(linked)?),
                    None => Entry::Command(link::as_command(linked)?),
                }
            }
        };
        let shares = entry.component().map_or(1, engine::shares_needed);
        Ok(Self(Arc::new(Linked { entry, shares, pool })))
    }

    /// Runs a task in a fresh instance, and returns it with its effects and its log.
    ///
    /// The future yields every few milliseconds while the guest computes, and is pending while the guest waits.
    /// Dropping it ends the guest and its requests, which is how a task is cancelled.
    pub async fn run(&self, run: TaskRun, options: &RunOptions) -> (TaskRun, Result<(), Failure>) {
        if self.is_command() {
            return self.run_command(run, options).await;
        }
        let (guest, result) = self.run_guest(run, None, options, None).await;
        finish_run(GuestKind::Plugin, guest, result, options.backtrace)
    }

    /// Like [`run`](Self::run), as part of a comparison.
    pub async fn observe(&self, run: TaskRun, options: &RunOptions) -> (TaskRun, Result<(), Failure>, Observed) {
        if self.is_command() {
            let (run, outcome) = self.run_command(run, options).await;
            return (run, outcome, Observed::default());
        }
        let mut measures = Vec::new();
        let (guest, result) = self.run_guest(run, None, options, Some(&mut measures)).await;
        let called_left_out_import = result.as_ref().is_err_and(|trap| trap.is::<link::StubCalled>());
        let (run, outcome) = finish_run(GuestKind::Plugin, guest, result, options.backtrace);
        (run, outcome, Observed { measures, called_left_out_import })
    }

    fn is_command(&self) -> bool {
        !matches!(self.0.entry, Entry::Plugin(_))
    }

    async fn run_command(&self, mut run: TaskRun, options: &RunOptions) -> (TaskRun, Result<(), Failure>) {
        let command = match CommandTask::new(&mut run).await {
            Ok(command) => command,
            Err(failure) => return (run, Err(failure)),
        };
        let (mut guest, result) = self.run_guest(run, Some(command), options, None).await;
        let command = guest.command.take().expect("the guest was made with a command");
        let (mut run, mut outcome) = finish_run(GuestKind::Command, guest, interpret_exit(result), options.backtrace);
        if outcome.is_ok() {
            outcome = command.set_outputs(&mut run).await;
        }
        (run, outcome.map_err(|failure| failure.map_message(|message| format!("{}: {message}", command.path))))
    }

    async fn run_guest(
        &self,
        run: TaskRun,
        command: Option<CommandTask>,
        options: &RunOptions,
        measures: Option<&mut Vec<Measure>>,
    ) -> (Guest, Returned) {
        let Linked { entry, shares, pool } = &*self.0;
        let _shares = pool.shares.acquire_many(*shares).await.expect("the pool is never closed");
        let _ticking = pool.ticker.keep_ticking();

        let limits = run.limits();
        let time_limit = TimeLimit::start(limits.timeout);
        let memory = MemoryMeter::new(limits.memory_bytes, pool.memory_in_use.clone());
        let profile = options.profile.as_ref().and_then(|profile| profile.for_component(entry.component()?));
        let guest =
            Guest::new(Some(run), options.secrets.clone(), pool.network.clone(), memory, time_limit.clone(), command);
        let mut store = guest.into_store(&pool.engine, profile);

        let result = match (entry, measures) {
            (Entry::Plugin(plugin), Some(measures)) => {
                time_limit.enforce(comparison::call(plugin.instance_pre(), &mut store, measures)).await
            }
            _ => time_limit.enforce(self.call(&mut store)).await,
        };
        (store.into_data(), result)
    }

    async fn call(&self, store: &mut Store<Guest>) -> Returned {
        match &self.0.entry {
            Entry::Plugin(plugin) => {
                let instance = plugin.instantiate_async(&mut *store).await?;
                instance.taskbag_task_plugin().call_run(store).await
            }
            Entry::Command(command) => {
                let instance = command.instantiate_async(&mut *store).await?;
                instance.wasi_cli_run().call_run(store).await?.map(Ok).map_err(|()| I32Exit(1).into())
            }
            Entry::Preview1Command(module) => {
                let guest = store.data_mut();
                let seed = guest.run()?.seed();
                guest.process =
                    guest.command.as_ref().map(|command| Process::new(command, seed, guest.task.clock.clone()));
                let instance = module.instantiate_async(&mut *store).await?;
                instance.get_typed_func::<(), ()>(&mut *store, PREVIEW1_ENTRY)?.call_async(store, ()).await.map(Ok)
            }
        }
    }
}

/// A command may end by exiting, which a plugin may not.
fn interpret_exit(result: Returned) -> Returned {
    match result.as_ref().err().and_then(wasmtime::Error::downcast_ref) {
        Some(I32Exit(0)) => Ok(Ok(())),
        Some(I32Exit(status)) => Err(Failure::Permanent(format!("the program exited with status {status}")).into()),
        None => result,
    }
}

fn finish_run(kind: GuestKind, guest: Guest, result: Returned, backtrace: bool) -> (TaskRun, Result<(), Failure>) {
    let mut task = guest.task;
    let stderr_tail = task.console.finish().map(|line| task.secrets.redact(line));
    task.log_printed();
    let outcome = match (task.requests.host_failure(), result) {
        (Some(failure), _) => Err(failure),
        (None, Ok(Ok(()))) => Ok(()),
        (None, Ok(Err(plugin::Failure::Transient(message)))) => Err(Failure::Transient(message)),
        (None, Ok(Err(plugin::Failure::Permanent(message)))) => Err(Failure::Permanent(message)),
        (None, Err(trap)) => Err(diagnosis::failure(kind, &trap, &stderr_tail, backtrace)),
    };
    let outcome = outcome.map_err(|failure| task.redact(failure));
    let mut run = task.run.expect("the guest was made with a task");
    if task.clock.has_shown_real_time() {
        run.note_use_of_outside();
    }
    (run, outcome)
}
