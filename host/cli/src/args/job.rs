//! The host's options for a new job, and the plugin's that follow them.

use std::time::Duration;

use anyhow::Result;
use bytesize::ByteSize;
use taskbag_client::{Error, Grants, JobRef, Limits, Request, Resolved, Spec, Timestamp, parse_time, usage_error};

use super::auto_import::{ImportArg, fill_imports};
use super::plugin_options;
use super::slots::SecretArg;
use super::values::duration;
use crate::context::Context;
use crate::pool_client::PoolClient;

#[derive(Debug, Clone, clap::Args)]
pub struct JobArgs {
    /// Name the job; any command then takes the name in place of its id
    #[arg(long)]
    name: Option<String>,
    /// Use this component for one of the plugin's imports; `auto` picks the fastest of those that give the default's
    /// output, and `auto:A,B` the fastest of the default, A and B
    #[arg(long, value_name = "IMPORT=PLUGIN")]
    with: Vec<ImportArg>,
    /// Let tasks make HTTP requests to this host; *.example.org and * work too
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_net: Vec<String>,
    /// Maximum requests per second to each site, across the pool; 0 means no limit
    #[arg(long, value_name = "N", default_value_t = Request::REQUESTS_PER_SECOND)]
    net_rate: f64,
    /// Run backup copies of slow tasks even if they have network access, which repeats their requests
    #[arg(long, hide_short_help = true)]
    net_backups: bool,
    /// Let tasks read this secret, on workers that have it; NAME=FILE also gives it to this process
    #[arg(long, value_name = "NAME")]
    pub secret: Vec<SecretArg>,
    /// Run only on workers of this group
    #[arg(long, value_name = "G")]
    pub group: Option<String>,
    /// Workers serve jobs of higher priority first
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    priority: i32,
    /// Memory limit for each task
    #[arg(long, value_name = "SIZE", default_value_t = ByteSize(Limits::default().memory_bytes))]
    memory: ByteSize,
    /// Time limit for each run of a task
    #[arg(long, value_name = "SECONDS", default_value = "3600", value_parser = duration)]
    timeout: Duration,
    /// Maximum number of attempts for a task that fails with a transient error
    #[arg(long, value_name = "N", default_value_t = Limits::default().attempts)]
    attempts: u32,
    /// Limit on the data that each task writes to blobs
    #[arg(long, value_name = "SIZE", default_value_t = ByteSize(Limits::default().written_bytes), hide_short_help = true)]
    max_write: ByteSize,
    /// Seed for the tasks' random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Keep intermediate data after success, for `replay`, `compare` and `redo`
    #[arg(long)]
    keep: bool,
    /// Take the outcomes of earlier jobs with --reuse that had the same code, options and input
    #[arg(long)]
    reuse: bool,
    /// Start only once this job has succeeded; an input given as job:JOB/OPTION waits in the same way
    #[arg(long, value_name = "JOB")]
    after: Vec<JobRef>,
    /// Run as an open bag whose items are the results of this other one, as they come
    #[arg(long, value_name = "JOB", hide_short_help = true)]
    pub items_from: Option<JobRef>,
    /// Start no earlier than this time, such as "2027-03-01 18:00", or than after a delay, such as 2h
    #[arg(long, value_name = "TIME", value_parser = |text: &str| parse_time(text, true))]
    not_before: Option<Timestamp>,
    /// Post the job's final status to this URL
    #[arg(long, value_name = "URL")]
    notify: Option<String>,
    /// If a job with this key exists, use it instead of submitting another
    #[arg(long, hide_short_help = true)]
    key: Option<String>,
    /// NAME, NAME@VERSION or a .wasm file, followed by its own options (see PLUGIN --help)
    #[arg(value_name = "PLUGIN", required = true, trailing_var_arg = true)]
    words: Vec<String>,
}

impl JobArgs {
    /// How many slots a command that waits for the job has, without `--workers`.
    pub fn default_slots(&self, context: &Context) -> usize {
        if self.group.is_some() { 0 } else { context.default_slots() }
    }

    /// Moves `--json`, `--store` and `--server` from the plugin's options to `context`, since they are accepted anywhere.
    pub fn extract_global_options(&mut self, context: &mut Context) -> Result<()> {
        let mut words = std::mem::take(&mut self.words).into_iter();
        while let Some(word) = words.next() {
            match word.split_once('=') {
                // What follows belongs to a WASI command.
                None if word == "--" => self.words.extend([word].into_iter().chain(words.by_ref())),
                None if word == "--json" => context.json = true,
                None if word == "--store" => context.store = Some(value_of(&word, words.next())?),
                None if word == "--server" => context.server = Some(value_of(&word, words.next())?),
                Some(("--store", store)) => context.store = Some(store.into()),
                Some(("--server", server)) => context.server = Some(server.into()),
                _ => self.words.push(word),
            }
        }
        Ok(())
    }

    /// The plugin or the program, as the user named it.
    pub fn plugin_name(&self) -> &str {
        self.words.first().map_or("", String::as_str)
    }

    /// Builds the request. `command`, such as `taskbag run`, appears in the plugin's help.
    pub async fn request(&self, client: &PoolClient, command: &str) -> Result<(Resolved, Request)> {
        let Some((name, words)) = self.words.split_first() else { usage_error!("name a plugin") };
        let plugin = client.resolve(&name.parse()?).await?;
        let parse =
            if plugin.inspection.is_command { plugin_options::parse_for_command } else { plugin_options::parse };
        let options = parse(plugin.manifest()?, &format!("{command} {name}"), words)?;
        let template = Spec {
            limits: Limits {
                memory_bytes: self.memory.0,
                timeout: self.timeout,
                attempts: self.attempts,
                written_bytes: self.max_write.0,
            },
            grants: Grants {
                hosts: self.allow_net.clone(),
                requests_may_repeat: self.net_backups,
                requests_per_second: Some(self.net_rate).filter(|rate| *rate != 0.0),
                secrets: self.secret.iter().map(|secret| secret.name.clone()).collect(),
            },
            name: self.name.clone(),
            group: self.group.clone(),
            priority: self.priority,
            seed: self.seed,
            keep: self.keep,
            reuse: self.reuse,
            not_before: self.not_before,
            notify: self.notify.clone(),
            key: self.key.clone(),
            ..Spec::default()
        };
        let mut request = Request {
            options,
            reads_files: true,
            after: self.after.clone(),
            items_from: self.items_from.clone(),
            template,
            ..Request::default()
        };
        fill_imports(client, &plugin, &self.with, &mut request).await?;
        Ok((plugin, request))
    }
}

fn value_of(option: &str, next_word: Option<String>) -> Result<String, Error> {
    next_word.ok_or_else(|| Error::Usage(format!("{option} needs a value")))
}
