//! Setting up a worker in this process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use clap::builder::RangedU64ValueParser;
use taskbag_client::{StoreClient, check_name};
use taskbag_sandbox::RunOptions;
use taskbag_system::process::{host_name, memory_limit};
use taskbag_worker::{Compute, Config, SandboxRunner, Worker};
use tokio_util::sync::CancellationToken;

const MAX_SLOTS: u64 = 1024;
const MAX_IN_FLIGHT: u64 = 4096;
const MAX_SECRET_BYTES: u64 = 1 << 20;

/// The options of every command that can run tasks.
#[derive(Debug, Clone, clap::Args)]
pub struct SlotArgs {
    /// How many tasks may be in progress at once, including those that are waiting [default: 64, or twice the slots]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=MAX_IN_FLIGHT))]
    in_flight: Option<usize>,
    /// If this process dies, how long until another worker takes its tasks
    #[arg(long, value_name = "SECONDS", default_value_t = Config::LEASE.as_secs(), value_parser = RangedU64ValueParser::<u64>::from(1..=86_400))]
    lease: u64,
    /// Start no more tasks while the running ones use this much memory [default: half of the machine's or container's
    /// memory]
    #[arg(long, value_name = "SIZE", hide_short_help = true)]
    memory_budget: Option<ByteSize>,
}

/// `NAME`, or `NAME=FILE` to give the value as well.
#[derive(Debug, Clone)]
pub struct SecretArg {
    pub name: String,
    pub file: Option<PathBuf>,
}

impl std::str::FromStr for SecretArg {
    type Err = taskbag_client::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, file) = text.split_once('=').map_or((text, None), |(name, file)| (name, Some(file.into())));
        check_name("a secret", name)?;
        Ok(Self { name: name.into(), file })
    }
}

pub fn slot_count() -> RangedU64ValueParser<usize> {
    (0..=MAX_SLOTS).into()
}

/// The settings of a worker that has not started yet.
pub struct Slots {
    pub config: Config,
    pub run_options: RunOptions,
    secrets: BTreeMap<String, Vec<u8>>,
}

impl SlotArgs {
    pub fn slots(&self, count: usize, secrets: &[SecretArg]) -> Result<Slots> {
        let secrets = read_secrets(secrets)?;
        let defaults = Config::new(count);
        let config = Config {
            in_flight: self.in_flight.unwrap_or(defaults.in_flight),
            memory_bytes: self
                .memory_budget
                .map(|size| size.0)
                .or(memory_limit().map(|all| all / 2))
                .unwrap_or(u64::MAX),
            secrets: secrets.keys().cloned().collect(),
            lease: Duration::from_secs(self.lease),
            machine: host_name(),
            ..defaults
        };
        Ok(Slots { config, run_options: RunOptions::default(), secrets })
    }
}

impl Slots {
    /// `client` must have been made for at least `config.in_flight` tasks.
    pub fn into_worker(self, client: &StoreClient, stop: &CancellationToken) -> Result<Worker> {
        let runner = SandboxRunner { sandbox: client.sandbox.clone(), secrets: self.secrets, extras: self.run_options };
        let compute = Compute::threads(self.config.slots).context("cannot start the slots' threads")?;
        let serves_all_jobs = self.config.only_jobs.is_empty();
        let worker = Worker::new(client.pool.clone(), self.config, Arc::new(runner), compute, stop);
        // A command that serves only its own jobs stops its worker when they end, and then sends their notices itself.
        Ok(if serves_all_jobs { worker.with_notice_sender(Arc::new(client.clone())) } else { worker })
    }
}

/// Reads the values of the secrets that come with a file.
pub fn read_secrets(secrets: &[SecretArg]) -> Result<BTreeMap<String, Vec<u8>>> {
    let with_files = secrets.iter().filter_map(|SecretArg { name, file }| Some((name, file.as_ref()?)));
    // The message leaves out the path, in case the user gave the secret itself in its place.
    let read = |(name, file): (&String, &PathBuf)| {
        let value = read_secret(file).with_context(|| format!("cannot read the file given as --secret {name}=FILE"))?;
        Ok((name.clone(), value))
    };
    with_files.map(read).collect()
}

fn read_secret(file: &Path) -> Result<Vec<u8>> {
    let mut value = Vec::new();
    std::io::Read::read_to_end(&mut std::io::Read::take(std::fs::File::open(file)?, MAX_SECRET_BYTES + 1), &mut value)?;
    ensure!(value.len() as u64 <= MAX_SECRET_BYTES, "a secret may have 1 MiB");
    // Editors add a byte order mark and a line ending, which are not part of a one-line secret.
    match str::from_utf8(&value).map(|text| text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n'])) {
        Ok(line) if !line.contains('\n') => Ok(line.into()),
        _ => Ok(value),
    }
}
