//! The list of commands, and the dispatch to them.

use anyhow::Result;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};
use taskbag_client::JobRef;

use crate::commands::{
    automation, bag, bench, data, debug, demo, disk_usage, jobs, plugin, predict, run, serve, store, users, worker,
};
use crate::context::Context;

/// Runs bags of tasks as sandboxed WebAssembly plugins, on this machine or on a pool.
#[derive(Parser)]
#[command(name = "taskbag", version, max_term_width = 110)]
#[command(after_help = "A JOB is an id, a unique prefix of one, a name given with --name, or `last`.")]
pub struct Cli {
    #[command(flatten)]
    pub context: Context,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the samples into a folder, run a job on them, and say what to try next
    Demo(demo::Demo),
    /// Run a plugin as a job, and write its output files
    Run(run::Run),
    /// Run a plugin on each row of a file, and write the rows with their results
    Map(bag::Map),
    /// Run a WASI program once for each file of a folder
    #[command(override_usage = run::EACH_USAGE, after_help = run::EACH_HELP)]
    Each(run::Run),
    /// Estimate a job's running time and cost from a sample of its tasks
    Predict(predict::Predict),
    /// Run tasks from the store until stopped
    Worker(worker::Work),
    /// List the live workers
    Workers,
    /// Print how many slots the running jobs could use
    Demand {
        /// Count the jobs of this group, instead of those that have no group
        #[arg(long, value_name = "G")]
        group: Option<String>,
    },
    /// Show a job's status, or list all jobs
    Status { job: Option<JobRef> },
    /// Wait for a job to end, and write its output files
    Wait(run::Wait),
    /// List a job's tasks, with each one's item, input, state, time and version
    Tasks(debug::Tasks),
    /// Print what a job's tasks have logged
    Logs(jobs::Logs),
    /// Stop a job permanently
    Cancel { job: JobRef },
    /// Start none of a job's tasks until it is resumed; those that have started go on
    Pause { job: JobRef },
    /// Let a paused job continue
    Resume { job: JobRef },
    /// Run a job's failed tasks again; after a swap, also redo the work of the version that failed
    Retry(jobs::Retry),
    /// Run again the tasks of a version that was wrong, and those that depend on them
    Redo(jobs::Redo),
    /// Delete a job and all its data
    Rm { job: JobRef },
    /// Change a job's code, for the tasks not yet started
    Swap(jobs::Swap),
    /// Compare other code with a job's current code on a sample of its tasks
    Compare(debug::Compare),
    /// Run one task again on this machine, with its log and a backtrace
    Replay(debug::Replay),
    /// Add tasks to a job and read its results while it runs
    #[command(subcommand)]
    Bag(bag::BagCommand),
    /// Run several jobs as the steps of a pipeline, and run again only what has changed
    #[command(subcommand)]
    Pipeline(automation::PipelineCommand),
    /// Submit a job at regular times
    #[command(subcommand)]
    Schedule(automation::ScheduleCommand),
    /// Print the secret that signs what --notify posts
    NotifySecret(automation::NotifySecret),
    /// Create, publish and list plugins
    #[command(subcommand)]
    Plugin(plugin::PluginCommand),
    /// Keep input files in the store, for use as data:NAME
    #[command(subcommand)]
    Data(data::DataCommand),
    /// Add users, and manage their tokens, grants and limits
    #[command(subcommand)]
    User(users::UserCommand),
    /// Let another user see or change a job, a data set or a plugin
    Share(users::Share),
    /// Stop sharing a job, a data set or a plugin with a user
    Unshare(users::Unshare),
    /// List who changed what
    Changes(users::Changes),
    /// Show what takes up space in the store and in this machine's cache
    Du,
    /// Delete old jobs, orphaned data and unused compiled code
    Gc(disk_usage::Collect),
    /// Create, upgrade or repair the store
    #[command(subcommand)]
    Store(store::StoreCommand),
    /// Measure the store's performance
    #[command(subcommand)]
    Bench(bench::BenchCommand),
    /// Serve the web console and the HTTP API
    Serve(serve::Serve),
    /// Print a shell completion script
    Completions { shell: clap_complete::Shell },
}

impl Command {
    /// Whether it runs until stopped, and therefore logs at the info level.
    pub fn is_service(&self) -> bool {
        matches!(self, Self::Worker(_) | Self::Serve(_))
    }

    /// Whether it only transfers items or rows. A script may run it once for each task, so it must start quickly.
    pub fn is_light(&self) -> bool {
        matches!(self, Self::Bag(bag::BagCommand::Add(_) | bag::BagCommand::Results(_) | bag::BagCommand::Ack(_)))
    }

    pub fn extract_global_options(&mut self, context: &mut Context) -> Result<()> {
        match self {
            Self::Run(run) | Self::Each(run) => run.job.extract_global_options(context),
            Self::Bag(bag::BagCommand::Open(run)) => run.job.extract_global_options(context),
            Self::Map(map) => map.job.extract_global_options(context),
            Self::Predict(predict) => predict.job.extract_global_options(context),
            Self::Schedule(automation::ScheduleCommand::Add(add)) => add.job.extract_global_options(context),
            _ => Ok(()),
        }
    }

    /// Stops the command, as a kill would, if the store's format changes under it.
    pub async fn run(self, context: &Context) -> Result<()> {
        tokio::select! {
            outcome = self.dispatch(context) => outcome,
            error = context.format_changed() => Err(error),
        }
    }

    async fn dispatch(self, context: &Context) -> Result<()> {
        match self {
            Self::Demo(demo) => demo.run(context).await,
            Self::Run(run) => run.run(context).await,
            Self::Map(map) => map.run(context).await,
            Self::Each(run) => run.each(context).await,
            Self::Predict(predict) => predict.run(context).await,
            Self::Demand { group } => worker::demand(context, group.as_deref()).await,
            Self::Worker(work) => work.run(context).await,
            Self::Workers => worker::list(context).await,
            Self::Status { job: Some(job) } => jobs::status(context, &job).await,
            Self::Status { job: None } => jobs::list(context).await,
            Self::Wait(wait) => wait.run(context).await,
            Self::Tasks(tasks) => tasks.run(context).await,
            Self::Logs(logs) => logs.run(context).await,
            Self::Cancel { job } => jobs::cancel(context, &job).await,
            Self::Pause { job } => jobs::pause(context, &job).await,
            Self::Resume { job } => jobs::resume(context, &job).await,
            Self::Retry(retry) => retry.run(context).await,
            Self::Redo(redo) => redo.run(context).await,
            Self::Rm { job } => jobs::remove(context, &job).await,
            Self::Swap(swap) => swap.run(context).await,
            Self::Compare(compare) => compare.run(context).await,
            Self::Replay(replay) => replay.run(context).await,
            Self::Bag(command) => command.run(context).await,
            Self::Pipeline(command) => command.run(context).await,
            Self::Schedule(command) => command.run(context).await,
            Self::NotifySecret(command) => command.run(context).await,
            Self::Plugin(command) => command.run(context).await,
            Self::Data(command) => command.run(context).await,
            Self::User(command) => command.run(context).await,
            Self::Share(share) => share.run(context).await,
            Self::Unshare(unshare) => unshare.run(context).await,
            Self::Changes(changes) => changes.run(context).await,
            Self::Du => disk_usage::usage(context).await,
            Self::Gc(collect) => collect.run(context).await,
            Self::Store(command) => command.run(context).await,
            Self::Bench(command) => command.run(context).await,
            Self::Serve(serve) => serve.run(context).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "taskbag", &mut script);
                crate::output::write_out(&script)
            }
        }
    }
}

/// Adds a hint to an error in a plugin's options if the unknown option is one of `taskbag run` or `taskbag map`.
pub fn hint_at_host_option(mut error: clap::Error) -> clap::Error {
    let Some(ContextValue::String(unknown)) = error.get(ContextKind::InvalidArg).cloned() else { return error };
    let host = Cli::command();
    let mut host_options =
        ["run", "map"].into_iter().filter_map(|name| host.find_subcommand(name)).flat_map(clap::Command::get_arguments);
    if error.kind() == ErrorKind::UnknownArgument
        && host_options.any(|option| option.get_long() == unknown.strip_prefix("--"))
    {
        let hint = format!("{unknown} is an option of the host: put it before the plugin's name");
        error.remove(ContextKind::SuggestedArg);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![hint.into()]));
    }
    error
}
