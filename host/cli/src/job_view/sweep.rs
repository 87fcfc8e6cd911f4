//! The end of an open bag: writing its results to a file, and counting its failed items.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use futures::TryStreamExt;
use taskbag_client::{Client, JobId, JobInfo, ResultTable, RowFormat, State, Status, TaskQuery, TaskState};
use tokio::task::spawn_blocking;

use crate::context::Context;
use crate::output::count;
use crate::process::signals;
use crate::saved_sweeps::SavedSweep;

const MAX_FAILED_ITEMS_NAMED: u64 = 10;

/// If the bag is done, writes its items and results to `path`, or else to the file that `map` was given. Returns the
/// file that it wrote.
pub async fn write_results(
    context: &Context,
    client: &dyn Client,
    job: &JobInfo,
    path: Option<PathBuf>,
) -> Result<Option<PathBuf>> {
    let saved = SavedSweep::load(job.id);
    let path = path.or_else(|| Some(saved.as_ref()?.results.clone()));
    let Some(path) = path.filter(|_| job.state == State::Done) else { return Ok(None) };
    let written = match signals::stop_requested()?.run_until_cancelled(write(client, job.id, &path)).await {
        Some(written) => written,
        None => Err(anyhow::anyhow!("interrupted")),
    };
    let again = context.command(format_args!("wait {} --out FILE", job.id));
    let has_succeeded = written.with_context(|| format!("the job is done, and `{again}` writes its results"))?;
    if let Some(saved) = saved.filter(|saved| std::path::absolute(&path).is_ok_and(|path| path == saved.results)) {
        // If this fails, the same command writes these results again instead of computing new ones.
        SavedSweep { has_succeeded, ..saved }.save(job.id).ok();
    }
    Ok(Some(path))
}

/// Returns whether no row has an error.
async fn write(client: &dyn Client, job: JobId, path: &Path) -> Result<bool> {
    let table = ResultTable::collect(client.input_rows(job), RowFormat::of_file(path)?).await?;
    if client.job(job).await?.state != State::Done {
        bail!("it was retried while its results were read");
    }
    let (path, has_succeeded) = (path.to_owned(), !table.has_errors());
    spawn_blocking(move || table.save(&path)).await??;
    Ok(has_succeeded)
}

/// Counts the items that failed, and says how to examine them and how to resume.
pub async fn describe_failed_items(context: &Context, client: &dyn Client, status: &Status) -> Result<String> {
    let job = status.job;
    let mut tasks = client.tasks(job, TaskQuery { state: Some(TaskState::Failed), ..TaskQuery::default() });
    let (mut failed, mut named, mut previous) = (0, Vec::new(), String::new());
    // The tasks of an item are listed together.
    while let Some(task) = tasks.try_next().await? {
        if let Some(item) = task.item.filter(|item| item.get() != previous) {
            failed += 1;
            previous = item.get().into();
            named.extend((failed <= MAX_FAILED_ITEMS_NAMED).then(|| previous.clone()));
        }
    }
    named.extend((failed > MAX_FAILED_ITEMS_NAMED).then(|| "…".into()));
    let items = count(
        status.bag.as_ref().map_or(0, |bag| bag.tasks_in),
        if status.info.runs_command { "file" } else { "item" },
    );
    Ok(format!(
        "{failed} of {items} failed: {}\n  to list them: {}\n  to resume, once the cause is fixed: {} && {}",
        named.join(", "),
        context.command(format_args!("tasks {job} --failed")),
        context.command(format_args!("retry {job}")),
        context.command(format_args!("wait {job} --workers {}", context.default_slots())),
    ))
}
