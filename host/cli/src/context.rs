//! What every command receives: the connection to the pool, and the output format.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail};
use serde::Serialize;
use taskbag_client::{BundledComponent, Digest, ServerClient, StoreClient, StoreConnection, usage_error};
use taskbag_sandbox::{Config, Network, Precompiled, Sandbox};
use taskbag_storage::{Prices, without_password};
use taskbag_system::fs::{cache_folder, data_folder};
use tokio::sync::SetOnce;

use crate::args::Slots;
use crate::output::{print, print_json, print_stderr, shell_word};
use crate::pool_client::PoolClient;
use crate::process::runtime::cores;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options", next_display_order = 100)]
pub struct Context {
    /// A directory, postgres://… or azure://NAME [env: TASKBAG_STORE] [default: a directory in your data folder]
    #[arg(long, global = true, value_name = "STORE")]
    pub store: Option<String>,
    /// Work through this server instead, as the user whose token is in TASKBAG_TOKEN [env: TASKBAG_SERVER]
    #[arg(long, global = true, value_name = "URL")]
    pub server: Option<String>,
    /// Print only JSON on standard output
    #[arg(long, global = true)]
    pub json: bool,
    /// A JSON file of storage prices to use instead of Azure's list prices
    #[arg(long, global = true, env = "TASKBAG_PRICES", value_name = "FILE", hide_short_help = true)]
    pub prices: Option<PathBuf>,
    /// Set once the command has opened the store.
    #[arg(skip)]
    opened: OpenedStore,
}

#[derive(Clone, Default)]
struct OpenedStore(Arc<SetOnce<StoreConnection>>);

impl Context {
    /// The server to use, if any. An option wins over a variable, and of the two variables the server wins.
    fn server(&self) -> Option<String> {
        self.server.clone().or_else(|| variable("TASKBAG_SERVER").filter(|url| self.store.is_none() && !url.is_empty()))
    }

    /// How many slots a command that waits for a job has, unless `--workers` says.
    pub fn default_slots(&self) -> usize {
        if self.server().is_some() { 0 } else { cores() }
    }

    pub fn location(&self) -> Result<String> {
        let store = self.store.clone().or_else(|| variable("TASKBAG_STORE"));
        if self.server.is_some() || store.is_none() && self.server().is_some() {
            usage_error!("this command needs the store itself, and not a server: give --store instead");
        }
        match store.as_deref() {
            Some("") => {
                usage_error!("the store's name is empty: give a directory or a URL, or unset TASKBAG_STORE")
            }
            Some(store) => Ok(store.into()),
            None => {
                let data = data_folder().context("there is no home folder to keep a store in: give --store")?;
                Ok(data.join("store").to_string_lossy().into_owned())
            }
        }
    }

    /// The location for logs and messages.
    pub fn shown_location(&self) -> Result<String> {
        Ok(without_password(&self.location()?))
    }

    /// Opens the store without upgrading it.
    pub async fn open_store(&self) -> Result<StoreConnection> {
        Ok(StoreConnection::open(&self.location()?).await?)
    }

    /// Upgrades a local store. A shared one is only upgraded on request, since that would lock other machines out.
    async fn open_current_store(&self) -> Result<StoreConnection> {
        let (location, connection) = (self.shown_location()?, self.open_store().await?);
        if connection.needs_upgrade().await? {
            if location.contains("://") {
                bail!(
                    "the store {location} has the format of an older taskbag: stop its workers, install this version \
                     wherever the store is used, and run `{}`",
                    self.command("store upgrade")
                );
            }
            connection.upgrade().await?;
        }
        self.opened.0.set(connection.clone()).ok();
        Ok(connection)
    }

    /// Waits until the command has opened the store and another taskbag has then changed its format.
    pub async fn format_changed(&self) -> anyhow::Error {
        self.opened.0.wait().await.format_changed().await.into()
    }

    /// Waits briefly until other processes have been told of what the command changed.
    pub async fn flush(&self) {
        if let Some(connection) = self.opened.0.get() {
            connection.flush().await;
        }
    }

    /// Connects to the pool, for a command that runs no tasks.
    pub async fn client(&self) -> Result<PoolClient> {
        self.client_with_room_for(1).await
    }

    /// Connects to the pool, for a command that may have slots.
    pub async fn client_for(&self, slots: &Slots) -> Result<PoolClient> {
        let has_slots = slots.config.slots > 0;
        let client = self.client_with_room_for(if has_slots { slots.config.in_flight } else { 1 }).await?;
        if has_slots {
            client.store("--workers")?;
        }
        if !slots.config.secrets.is_empty() {
            client.store("the =FILE of --secret")?;
        }
        Ok(client)
    }

    /// Connects to the pool, for a command that runs up to `in_flight` tasks in this process if it has the store.
    pub async fn client_with_room_for(&self, in_flight: usize) -> Result<PoolClient> {
        let Some(url) = self.server() else { return Ok(PoolClient::Store(self.store_client(in_flight).await?)) };
        if self.store.is_some() {
            usage_error!("give --store or --server, and not both");
        }
        // Not an option, since every user of a machine can read a command line.
        let Some(token) = variable("TASKBAG_TOKEN").filter(|token| !token.trim().is_empty()) else {
            usage_error!("a server needs your token: put it in TASKBAG_TOKEN");
        };
        let authorities = std::env::var_os("TASKBAG_CA_FILE").filter(|path| !path.is_empty()).map(PathBuf::from);
        let client = ServerClient::new(&url, &token, authorities.as_deref(), sandbox(1)?)?;
        if client.is_insecure() {
            print_stderr("warning: the token and the data travel in the clear: put a TLS proxy before the server");
        }
        Ok(PoolClient::Server(client))
    }

    /// Connects directly to the store, for a command that runs up to `in_flight` tasks in this process.
    pub async fn store_client(&self, in_flight: usize) -> Result<StoreClient> {
        self.client_on(self.open_current_store().await?, in_flight)
    }

    /// Returns a client on an empty store in memory, with room for one task.
    pub fn client_without_store(&self) -> Result<StoreClient> {
        self.client_on(StoreConnection::in_memory(), 1)
    }

    fn client_on(&self, connection: StoreConnection, in_flight: usize) -> Result<StoreClient> {
        let prices = self.prices.as_ref().map(Prices::from_file).transpose()?.unwrap_or_default();
        let bundled = taskbag_bundle::COMPONENTS.iter().map(|component| BundledComponent {
            name: component.name,
            wasm: component.bytes,
            digest: Digest(component.sha256),
        });
        Ok(connection.into_client(sandbox(in_flight)?, bundled.collect(), prices))
    }

    /// Prints `value` with `--json`, and otherwise `text`.
    pub fn show(&self, value: &impl Serialize, text: impl std::fmt::Display) -> Result<()> {
        if self.json { print_json(value) } else { print(text) }
    }

    /// Prints a line of JSON for each of `values` with `--json`, and otherwise a table.
    pub fn list<T: Serialize, const N: usize>(
        &self,
        values: &[T],
        headings: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> Result<()> {
        if self.json {
            return values.iter().try_for_each(print_json);
        }
        print(crate::output::table(headings, values.iter().map(row)))
    }

    /// Returns a command line to suggest to the user, with the option that selects this pool if one was given.
    pub fn command(&self, words: impl std::fmt::Display) -> String {
        let (option, value) = match (&self.store, &self.server) {
            (Some(store), _) => ("--store", without_password(store)),
            (_, Some(server)) => ("--server", server.clone()),
            _ => return format!("taskbag {words}"),
        };
        format!("taskbag {words} {option} {}", shell_word(&value))
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}

fn sandbox(in_flight: usize) -> Result<Sandbox> {
    let cache_dir = std::env::var_os("TASKBAG_CACHE").map(PathBuf::from).or_else(cache_folder);
    let precompiled = taskbag_bundle::PRECOMPILED.map(Precompiled::parse).transpose()?.unwrap_or_default();
    Ok(Sandbox::new(Config { cache_dir, precompiled, max_instances: in_flight as u32, network: Network::from_env()? }))
}
