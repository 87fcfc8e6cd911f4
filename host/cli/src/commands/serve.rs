//! `serve`.

use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;

use anyhow::{Context as _, Result};
use bytesize::ByteSize;
use serde_json::json;
use taskbag_client::{Error, Token, usage_error};
use taskbag_predict::MAX_SAMPLE_IN_FLIGHT;
use taskbag_server::{AllowedHosts, BaseMap, Config, TileUrl};
use taskbag_system::fs::data_folder;
use tokio::net::TcpListener;

use crate::args::{SecretArg, SlotArgs, slot_count};
use crate::context::Context;
use crate::process::runtime::cores;
use crate::process::signals;

#[derive(clap::Args)]
#[command(after_help = "The first admin's token is read from TASKBAG_TOKEN, and an optional viewer's from \
    TASKBAG_READ_TOKEN. If TASKBAG_TOKEN is not set, the link printed at start-up contains a generated token.")]
pub struct Serve {
    /// The address and port; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080", value_parser = address)]
    listen: SocketAddr,
    /// How many slots to run in this process; 0 leaves jobs to the pool [default: one for each core]
    #[arg(long, value_name = "N", value_parser = slot_count())]
    workers: Option<usize>,
    /// Also answer requests addressed to this name
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    allow_host: Vec<String>,
    /// The largest data set that may be uploaded
    #[arg(long, value_name = "SIZE", default_value_t = ByteSize::gib(64))]
    max_upload: ByteSize,
    /// Show these tiles under the console's maps, as in https://tiles.example.org/{z}/{x}/{y}.png
    #[arg(long, value_name = "URL")]
    map_tiles: Option<TileUrl>,
    /// The credit to show with those tiles
    #[arg(long, value_name = "TEXT", requires = "map_tiles")]
    map_credit: Option<String>,
    /// Give this process's slots a secret, for the jobs that name it
    #[arg(long, value_name = "NAME=FILE")]
    secret: Vec<SecretArg>,
    #[command(flatten)]
    tuning: SlotArgs,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    text.replacen("localhost:", "127.0.0.1:", 1).parse().map_err(|_| "give an address and a port, as in 127.0.0.1:8080")
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let is_plain = !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    is_plain.then(|| text.into()).ok_or("give a name without a scheme or a port, as in pool.example.org")
}

impl Serve {
    pub async fn run(self, context: &Context) -> Result<()> {
        if let Some(SecretArg { name, .. }) = self.secret.iter().find(|secret| secret.file.is_none()) {
            usage_error!("the slots need each secret's value: write --secret {name}=FILE");
        }
        let (token, fragment) = full_token()?;
        let read_token = token_in("TASKBAG_READ_TOKEN")?;
        if read_token.as_ref() == Some(&token) {
            usage_error!("TASKBAG_READ_TOKEN is the same as the full token, so it would not be read-only: change one");
        }
        let (stop, count) = (signals::stop_requested()?, self.workers.unwrap_or_else(cores));
        let slots = (count > 0).then(|| self.tuning.slots(count, &self.secret)).transpose()?;
        let client = context
            .store_client(MAX_SAMPLE_IN_FLIGHT + slots.as_ref().map_or(0, |slots| slots.config.in_flight))
            .await?;
        let worker = slots.map(|slots| slots.into_worker(&client, &stop)).transpose()?;

        let listener = TcpListener::bind(self.listen).await;
        let listener =
            listener.with_context(|| format!("cannot listen on {}, so try another --listen", self.listen))?;
        announce(context, listener.local_addr()?, &fragment)?;
        let hosts = AllowedHosts { names: self.allow_host, address: self.listen.ip() };
        let base_map = self.map_tiles.map(|tiles| BaseMap { tiles, credit: self.map_credit });
        let config = Config { token, read_token, hosts, max_upload_bytes: self.max_upload.0, base_map };
        let working = futures::future::OptionFuture::from(worker.map(|worker| worker.run()));
        Ok(tokio::join!(taskbag_server::serve(listener, client, config, stop), working).0?)
    }
}

fn announce(context: &Context, address: SocketAddr, fragment: &str) -> Result<()> {
    tracing::info!(%address, store = context.shown_location()?, "listening");
    if !address.ip().is_loopback() {
        tracing::warn!("other machines can connect, and tokens travel in the clear: put a TLS proxy in front");
    }
    let host =
        if address.ip().is_unspecified() { format!("localhost:{}", address.port()) } else { address.to_string() };
    let (url, link) = (format!("http://{host}"), format!("http://{host}/{fragment}"));
    context.show(&json!({ "url": url, "link": link }), format_args!("The console is at {link}"))
}

/// Tokens come from the environment and not from options, since every user of a machine can read a command line.
fn token_in(variable: &str) -> Result<Option<Token>, Error> {
    let token = std::env::var_os(variable).map(|text| text.to_string_lossy().parse());
    token.transpose().map_err(|why| Error::Usage(format!("{variable}: {why}")))
}

/// Also returns the URL fragment of the console's link, which holds the token unless the user chose it.
fn full_token() -> Result<(Token, String)> {
    if let Some(token) = token_in("TASKBAG_TOKEN")? {
        return Ok((token, String::new()));
    }
    let fresh = Token::random_text();
    let kept = data_folder().context("there is no home folder").and_then(|folder| keep_token(&folder, &fresh));
    let text = kept.unwrap_or_else(|error| {
        tracing::warn!("the token will change at the next start: {error:#}");
        fresh
    });
    let token = text.parse().map_err(|why| anyhow::anyhow!("delete the file `token` in your data folder: {why}"))?;
    Ok((token, format!("#token={text}")))
}

/// Saves a user's first token in a file that only they can read, and reuses it so that open pages survive a restart.
fn keep_token(folder: &Path, fresh: &str) -> Result<String> {
    let path = folder.join("token");
    if !path.exists() {
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(fresh.as_bytes())?;
        // Of two servers that start together, the first wins.
        file.persist_noclobber(&path).ok();
    }
    Ok(std::fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?.trim().into())
}
