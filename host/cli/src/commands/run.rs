//! `run`, `each`, `wait` and `bag open`.

use std::path::PathBuf;

use anyhow::Result;
use taskbag_client::{JobRef, PreparedJob, RowFormat, State, replace_file, usage_error};
use taskbag_sandbox::Profile;

use crate::args::{JobArgs, SecretArg, SlotArgs, slot_count};
use crate::context::Context;
use crate::job_view::foreground::{ForegroundJob, print_job_id, report_outcome};
use crate::job_view::sweep::write_results;
use crate::output::print_stderr;
use crate::pool_client::PoolClient;
use crate::user_files::{load_paths, remember_paths};

const EACH: &str = "taskbag each";
pub const EACH_USAGE: &str =
    "taskbag each [OPTIONS] PROGRAM.wasm --in FOLDER --out FOLDER [--glob PATTERN] [-- ARGUMENTS]";
pub const EACH_HELP: &str = "The program reads each file on standard input, and its standard output becomes the file of \
    the same path under --out. In an argument, {in} stands for the input's path instead, and {out} for the output's.";

#[derive(clap::Args)]
pub struct Run {
    /// How many slots to run in this process; 0 leaves the job to the pool [default: one for each core, or 0 with
    /// --group or --server]
    #[arg(long, value_name = "N", value_parser = slot_count())]
    workers: Option<usize>,
    /// Submit the job, print its id and return
    #[arg(long)]
    detach: bool,
    /// Write a profile of the tasks that this process runs, for the Firefox Profiler
    #[arg(long, value_name = "FILE", conflicts_with = "detach", hide_short_help = true)]
    profile: Option<PathBuf>,
    #[command(flatten)]
    slots: SlotArgs,
    #[command(flatten)]
    pub job: JobArgs,
}

#[derive(clap::Args)]
pub struct Wait {
    job: JobRef,
    /// Write the job's output here, or its result if it has no output file, or an open bag's items and results
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// How many slots to run in this process while waiting
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = slot_count())]
    workers: usize,
    /// Give this process's slots a secret
    #[arg(long, value_name = "NAME=FILE")]
    secret: Vec<SecretArg>,
    #[command(flatten)]
    slots: SlotArgs,
}

impl Run {
    /// A WASI command runs as a plugin does, with options that the host gives it.
    pub async fn each(self, context: &Context) -> Result<()> {
        self.run_as(context, EACH).await
    }

    pub async fn run(self, context: &Context) -> Result<()> {
        self.run_as(context, "taskbag run").await
    }

    async fn run_as(self, context: &Context, command: &str) -> Result<()> {
        let count = if self.detach { 0 } else { self.workers.unwrap_or_else(|| self.job.default_slots(context)) };
        let mut slots = self.slots.slots(count, &self.job.secret)?;
        let profile = self.profile.map(|path| (path, Profile::default()));
        slots.run_options.profile = profile.as_ref().map(|(_, profile)| profile.clone());
        let client = context.client_for(&slots).await?;
        let name = self.job.plugin_name();
        if command == EACH && !client.resolve(&name.parse()?).await?.inspection.is_command {
            usage_error!("{name} is not a WASI command: a plugin runs with `taskbag run`");
        }
        let (plugin, request) = self.job.request(&client, command).await?;
        if profile.is_some() {
            client.store("--profile")?;
        }

        let prepared: Box<dyn PreparedJob> = match &client {
            PoolClient::Store(store) if count > 0 => Box::new(store.prepare_to_run_here(&plugin, request).await?),
            _ => client.prepare_job(&plugin, request).await?,
        };
        let local_paths = prepared.local_paths().clone();
        if let Some(Err(error)) = profile.as_ref().map(|(path, _)| local_paths.check(Some(("--profile", path)))) {
            prepared.discard().await;
            return Err(error.into());
        }
        let job = prepared.start(&mut |job| remember_paths(job, &local_paths)).await?;
        if self.detach {
            return print_job_id(context, &client.status(job.id).await?);
        }
        let (job, files) = ForegroundJob { context, client: &client, job, slots, local_paths }.wait().await?;
        if let Some((path, profile)) = profile {
            let mut json = Vec::new();
            profile.finish(&mut json)?;
            replace_file(&path, &json)?;
        }
        report_outcome(context, &*client, &job, &files).await
    }

    pub async fn open_bag(self, context: &Context) -> Result<()> {
        if self.workers.is_some_and(|count| count > 0) {
            print_stderr("warning: `bag open` returns at once, so it has no slots: `taskbag worker` runs the tasks");
        }
        let client = context.client().await?;
        let (plugin, mut request) = self.job.request(&client, "taskbag bag open").await?;
        request.template.is_open_bag = true;
        let prepared = client.prepare_job(&plugin, request).await?;
        let local_paths = prepared.local_paths().clone();
        let job = prepared.start(&mut |job| remember_paths(job, &local_paths)).await?;
        print_job_id(context, &client.status(job.id).await?)
    }
}

impl Wait {
    pub async fn run(self, context: &Context) -> Result<()> {
        let slots = self.slots.slots(self.workers, &self.secret)?;
        let client = context.client_for(&slots).await?;
        let job = client.job(client.resolve_job(&self.job).await?).await?;
        let mut local_paths = load_paths(job.id);
        // `--out` names the job's own output if it has one, and otherwise a file for its results.
        let out_is_for_results = job.outputs.is_empty();
        if let Some(path) = &self.out {
            if job.is_open_bag && out_is_for_results {
                RowFormat::of_file(path)?;
            } else {
                local_paths.redirect(&job, path);
            }
            if out_is_for_results {
                local_paths.check(Some(("--out", path)))?;
            }
        }
        if !job.is_closed && job.state == State::Running {
            print_stderr(format_args!(
                "The bag is open, so it ends only after: {}",
                context.command(format_args!("bag close {}", job.id))
            ));
        }
        let (job, mut files) = ForegroundJob { context, client: &client, job, slots, local_paths }.wait().await?;
        if job.is_open_bag {
            files.extend(write_results(context, &*client, &job, self.out.filter(|_| out_is_for_results)).await?);
        } else if let Some(path) = self.out.filter(|_| out_is_for_results && job.state == State::Done) {
            replace_file(&path, format!("{}\n", client.status(job.id).await?.result).as_bytes())?;
            files.push(path);
        }
        report_outcome(context, &*client, &job, &files).await
    }
}
