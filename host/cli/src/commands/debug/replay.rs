//! `replay`, which runs one task again on this machine.

use std::path::{Path, PathBuf};

use anyhow::Result;
use taskbag_client::{Client, PluginRef, StoreClient, check_name, replace_file, usage_error};
use taskbag_replay::{ReplayReport, Replayer};

use super::grants::GrantArgs;
use crate::args::Replacement;
use crate::context::Context;
use crate::exit::Unsuccessful;
use crate::output::{count, print_stderr, seconds};

#[derive(clap::Args)]
pub struct Replay {
    /// A job, or a file that --save wrote
    #[arg(value_name = "JOB|FILE")]
    source: PathBuf,
    /// The id of one of the job's tasks or items, as `tasks` lists them
    #[arg(value_name = "TASK|ITEM", allow_negative_numbers = true)]
    task: Option<String>,
    /// Write the task, its code and the bytes that it read to a file that replays with no store
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Run the task as it would run after this swap
    #[arg(long, value_name = "[IMPORT=]PLUGIN")]
    swap: Option<Replacement>,
    #[command(flatten)]
    grants: GrantArgs,
}

impl Replay {
    pub async fn run(self, context: &Context) -> Result<()> {
        let grants = self.grants.read()?;
        let (mut replayer, client) = self.open(context).await?;
        if let Some(Replacement { import, plugin }) = &self.swap {
            replayer.swap(&client, import.as_deref(), plugin).await?;
        }
        let missing = replayer.missing_options(&grants).join(" ");
        if !missing.is_empty() {
            print_stderr(format_args!("warning: the job had grants that this run lacks; {missing} would give them"));
        }
        let report = match &self.save {
            Some(path) => {
                let (report, file) = replayer.record(&client.sandbox, &grants).await?;
                save(path, &file)?;
                report
            }
            None => replayer.run(&client.sandbox, &grants).await?,
        };
        context.show(&report, describe(&report))?;
        if report.error.is_some() { Err(Unsuccessful.into()) } else { Ok(()) }
    }

    async fn open(&self, context: &Context) -> Result<(Replayer, StoreClient)> {
        let source = self.source.to_string_lossy();
        if let Some(task) = &self.task {
            let client = context.store_client(1).await?;
            let job = client.resolve_job(&source.as_ref().into()).await?;
            return Ok((Replayer::from_store(&client, job, task).await?, client));
        }
        if !self.source.exists() && check_name("a job", &source).is_ok() && self.source.extension().is_none() {
            usage_error!("name one of the job's tasks too: `taskbag tasks {source}` lists them");
        }
        let replayer = Replayer::from_file(&self.source)?;
        let client = match self.swap.as_ref().map(|swap| &swap.plugin) {
            None => context.client_without_store()?,
            Some(PluginRef::Named { .. } | PluginRef::DataSet(_)) => context.store_client(1).await?,
            // The store is only wanted for what the saved run did not read.
            Some(PluginRef::File(_)) => context.store_client(1).await.or_else(|_| context.client_without_store())?,
        };
        Ok((replayer, client))
    }
}

fn save(path: &Path, file: &[u8]) -> Result<()> {
    replace_file(path, file)?;
    print_stderr(format_args!("Saved {} ({}).", path.display(), bytesize::ByteSize(file.len() as u64)));
    Ok(())
}

fn describe(report: &ReplayReport) -> String {
    let ReplayReport { task, phase, plugin, .. } = report;
    let results = count(report.results as u64, "result");
    let spawned = count(report.spawned as u64, "new task");
    let ending = match &report.error {
        Some(error) => format!("failed: {error}"),
        None => format!("succeeded in {} of CPU time, with {results} and {spawned}.", seconds(report.cpu_seconds)),
    };
    let mut lines = report.log.clone();
    lines.extend(report.warnings.iter().map(|warning| format!("warning: {warning}")));
    lines.push(format!("Task {task} of phase {phase} ({plugin}) {ending}"));
    lines.extend(report.result.iter().map(|result| format!("  result: {result}")));
    lines.join("\n")
}
