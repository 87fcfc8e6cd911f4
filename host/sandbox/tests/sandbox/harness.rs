//! Loads the guests and runs single tasks of them.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use serde_json::Value;
use taskbag_protocol::{Digest, Effects, Failure, Limits, TaskLog, TaskRun};
use taskbag_sandbox::{Config, Network, Precompiled, Program, ProgramKey, Result, RunOptions, Sandbox};
use tokio::sync::OnceCell;

use crate::guests;

pub const MIB: u64 = 1 << 20;
pub const MAX_INSTANCES: u32 = 8;

pub fn wasm(name: &str) -> Bytes {
    std::fs::read(guests::path(name)).unwrap().into()
}

/// All tests share one cache on disk, so that each guest is compiled once.
pub fn sandbox() -> Sandbox {
    sandbox_on(Network::default())
}

fn sandbox_on(network: Network) -> Sandbox {
    let cache_dir = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("sandbox-cache"));
    Sandbox::new(Config { cache_dir, network, ..config() })
}

pub fn sandbox_caching_in(folder: &Path) -> Sandbox {
    Sandbox::new(Config { cache_dir: Some(folder.into()), ..config() })
}

pub fn config() -> Config {
    Config {
        cache_dir: None,
        precompiled: Precompiled::default(),
        max_instances: MAX_INSTANCES,
        network: Network::default(),
    }
}

pub async fn load(sandbox: &Sandbox, plugin: Bytes, with: &[(&str, Bytes)]) -> Result<Program> {
    let key = ProgramKey {
        plugin: Digest::of(&plugin),
        with: with.iter().map(|(name, wasm)| (name.to_string(), Digest::of(wasm))).collect(),
    };
    let stored: BTreeMap<_, _> =
        with.iter().map(|(_, wasm)| wasm).chain([&plugin]).map(|wasm| (Digest::of(wasm), wasm.clone())).collect();
    sandbox.load(&key, |digest| std::future::ready(Ok::<_, Infallible>(stored[&digest].clone()))).await
}

/// The faulty plugin in a sandbox of its own, so that a test sees no other test's tasks.
pub async fn faulty_plugin() -> (Sandbox, Program) {
    faulty_plugin_on(Network::default()).await
}

async fn faulty_plugin_on(network: Network) -> (Sandbox, Program) {
    static COMPILED: OnceCell<()> = OnceCell::const_new();
    let sandbox = sandbox_on(network);
    COMPILED.get_or_init(async || drop(load(&sandbox, wasm("faulty"), &[]).await.unwrap())).await;
    let program = load(&sandbox, wasm("faulty"), &[]).await.unwrap();
    (sandbox, program)
}

/// One task, yet to be run.
pub struct TestTask {
    options: Value,
    pub limits: Limits,
    pub hosts: Vec<String>,
    pub run_options: RunOptions,
    pub network: Network,
}

impl TestTask {
    pub fn new(options: Value) -> Self {
        let limits = Limits { timeout: Duration::from_secs(300), ..Limits::default() };
        Self { options, limits, hosts: Vec::new(), run_options: RunOptions::default(), network: Network::default() }
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub async fn run(self) -> TaskReport {
        let (_, program) = faulty_plugin_on(self.network.clone()).await;
        self.run_in(program).await
    }

    pub async fn run_in(self, program: Program) -> TaskReport {
        let run = TaskRun::standalone(&self.options.to_string(), self.limits, self.hosts);
        let (run, outcome) = program.run(run, &self.run_options).await;
        let (effects, journal) = run.into_parts();
        TaskReport { outcome, effects, journal }
    }
}

#[derive(Debug)]
pub struct TaskReport {
    pub outcome: Result<(), Failure>,
    pub effects: Effects,
    pub journal: TaskLog,
}

impl TaskReport {
    #[track_caller]
    pub fn result(&self) -> Value {
        assert_eq!(self.outcome, Ok(()));
        serde_json::from_slice(&self.effects.results.last().unwrap().as_inline().unwrap()).unwrap()
    }

    #[track_caller]
    pub fn permanent_failure(&self) -> &str {
        match &self.outcome {
            Err(Failure::Permanent(message)) => message,
            other => panic!("expected a permanent failure, not {other:?}"),
        }
    }
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is missing from: {message}");
    }
}
