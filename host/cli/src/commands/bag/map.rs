//! `map`, which runs a sweep: it opens a bag, adds a file's items, and writes them out again with their results.

use std::path::PathBuf;

use anyhow::Result;
use taskbag_client::{CheckedItems, Client, Digest, Error, JobId, PreparedJob, RowFormat, State, usage_error};
use tokio::task::spawn_blocking;

use crate::args::{ItemArgs, JobArgs, SlotArgs, slot_count};
use crate::context::Context;
use crate::job_view::foreground::{ForegroundJob, print_job_id, report_outcome};
use crate::job_view::sweep::write_results;
use crate::output::{count, print_stderr};
use crate::saved_sweeps::SavedSweep;
use crate::user_files::remember_paths;

#[derive(clap::Args)]
pub struct Map {
    /// A CSV, JSON or JSON lines file with an item for each task, or - for standard input
    #[arg(long, value_name = "FILE")]
    items: PathBuf,
    /// Where to write each item with its results: a .csv or .jsonl file
    #[arg(long, value_name = "FILE")]
    results: PathBuf,
    #[command(flatten)]
    item_args: ItemArgs,
    /// How many slots to run in this process; 0 leaves the job to the pool [default: one for each core, or 0 with
    /// --group or --server]
    #[arg(long, value_name = "N", value_parser = slot_count())]
    workers: Option<usize>,
    /// Add the items, print the job's id and return; `wait` then writes the results
    #[arg(long)]
    detach: bool,
    #[command(flatten)]
    slots: SlotArgs,
    #[command(flatten)]
    pub job: JobArgs,
}

impl Map {
    pub async fn run(self, context: &Context) -> Result<()> {
        RowFormat::of_file(&self.results)?;
        if self.job.items_from.is_some() {
            usage_error!("`map` takes its items from --items: use `taskbag run --items-from`");
        }
        let slot_count = if self.detach { 0 } else { self.workers.unwrap_or_else(|| self.job.default_slots(context)) };
        let slots = self.slots.slots(slot_count, &self.job.secret)?;
        let client = context.client_for(&slots).await?;
        let (plugin, mut request) = self.job.request(&client, "taskbag map").await?;
        request.template.is_open_bag = true;
        let source = self.item_args.open(Some(&self.items))?;
        let items = spawn_blocking(|| source.check()).await??;

        let prepared = client.prepare_job(&plugin, request).await?;
        let local_paths = prepared.local_paths().clone();
        let job = self.start_or_resume(&*client, prepared, &items).await?;
        remember_paths(job, &local_paths);
        client.add_numbered_items(job, items.source).await?;
        let status = client.close(job).await?;
        if self.detach {
            return print_job_id(context, &status);
        }
        let (job, mut files) =
            ForegroundJob { context, client: &client, job: status.info, slots, local_paths }.wait().await?;
        files.extend(write_results(context, &*client, &job, Some(self.results)).await?);
        report_outcome(context, &*client, &job, &files).await
    }

    /// Returns the job of an unfinished sweep that has the same items, code and settings, or else submits `prepared`.
    async fn start_or_resume(
        &self,
        client: &dyn Client,
        prepared: Box<dyn PreparedJob>,
        items: &CheckedItems,
    ) -> Result<JobId> {
        let sweep = SavedSweep {
            results: std::path::absolute(&self.results)?,
            fingerprint: Digest::of(&[prepared.fingerprint().0, items.digest.0].concat()),
            has_succeeded: false,
        };
        let resumed = async {
            prepared.local_paths().check_results(&self.items, &self.results)?;
            resume(client, &sweep).await
        };
        if let Some(outcome) = resumed.await.transpose() {
            prepared.discard().await;
            return outcome;
        }
        let mut save = |job| {
            if let Err(error) = sweep.save_as_only(job) {
                print_stderr(format_args!(
                    "warning: only `taskbag wait JOB --out FILE` can resume this sweep: {error:#}"
                ));
            }
        };
        let job = prepared.start(&mut save).await?.id;
        print_stderr(format_args!(
            "Job {job} has {}. If it is stopped, the same command resumes it.",
            count(items.count, "item")
        ));
        Ok(job)
    }
}

/// Returns `None` if there is no job to resume. One that has ended runs its failed items again.
async fn resume(client: &dyn Client, sweep: &SavedSweep) -> Result<Option<JobId>> {
    let Some(job) = sweep.find_unfinished() else { return Ok(None) };
    let status = match client.status(job).await {
        Err(Error::NotFound(_)) => return Ok(None),
        status => status?,
    };
    match status.state {
        State::Cancelled | State::Removed => return Ok(None),
        State::Done if status.tasks.failed == 0 => {}
        State::Done | State::Failed => drop(client.retry(job, Default::default()).await?),
        State::Running => {}
    }
    print_stderr(format_args!("Resuming job {job}, which has {} done.", count(status.tasks.done, "task")));
    Ok(Some(job))
}
