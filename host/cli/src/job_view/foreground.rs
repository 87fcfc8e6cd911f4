//! Waiting for a job to end, running its tasks meanwhile if this process has slots, and writing its output files.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use serde::Serialize;
use taskbag_client::{Client, JobInfo, LocalPaths, State, Status};

use super::local_worker::while_serving;
use super::{progress, summary, sweep};
use crate::args::Slots;
use crate::context::Context;
use crate::exit::Unsuccessful;
use crate::output::print_stderr;
use crate::pool_client::PoolClient;

#[derive(Serialize)]
struct StatusWithFiles<'a> {
    #[serde(flatten)]
    status: &'a Status,
    files: Vec<String>,
}

/// A job that this command waits for, as opposed to one that it submits with `--detach`.
pub struct ForegroundJob<'a> {
    pub context: &'a Context,
    pub client: &'a PoolClient,
    pub job: JobInfo,
    pub slots: Slots,
    pub local_paths: LocalPaths,
}

impl ForegroundJob<'_> {
    /// Returns the job as it ended, and the files that were written.
    pub async fn wait(self) -> Result<(JobInfo, Vec<PathBuf>)> {
        let Self { context, client, job, mut slots, local_paths } = self;
        slots.config.group = job.group.clone();
        let count = slots.config.slots;
        let waiting = async {
            let ended = tokio::select! {
                ended = client.wait(job.id) => ended?,
                () = progress::report(context, &**client, &job) => unreachable!("it never returns"),
            };
            let files = client.download_outputs(job.id, &local_paths, Path::new("")).await.with_context(|| {
                format!("the job is done, and `{}` tries again", context.command(format_args!("wait {}", job.id)))
            })?;
            Ok((ended, files))
        };
        let Some(outcome) = while_serving(client, slots, &[job.id], waiting).await? else {
            let workers = if count > 0 { format!(" --workers {count}") } else { String::new() };
            bail!(
                "interrupted; job {} is kept\n  to resume it: {}\n  to cancel it: {}",
                job.id,
                context.command(format_args!("wait {}{workers}", job.id)),
                context.command(format_args!("cancel {}", job.id))
            );
        };
        Ok(outcome)
    }
}

/// Prints how the job ended, and fails unless it is done with no failed item.
pub async fn report_outcome(context: &Context, client: &dyn Client, job: &JobInfo, files: &[PathBuf]) -> Result<()> {
    let status = client.status(job.id).await?;
    let here = std::env::current_dir().unwrap_or_default();
    let wrote = files.iter().map(|file| format!("\nWrote {}", file.strip_prefix(&here).unwrap_or(file).display()));
    let files = files.iter().map(|file| here.join(file).display().to_string()).collect();
    summary::problems(context, &status).into_iter().for_each(print_stderr);
    let shown =
        context.show(&StatusWithFiles { status: &status, files }, summary::brief(&status) + &wrote.collect::<String>());
    if job.is_open_bag && job.state == State::Done && status.tasks.failed > 0 {
        print_stderr(sweep::describe_failed_items(context, client, &status).await?);
    }
    if job.state == State::Done && status.tasks.failed == 0 { shown } else { Err(Unsuccessful.into()) }
}

/// Prints only the job's id on standard output, for scripts to capture.
pub fn print_job_id(context: &Context, status: &Status) -> Result<()> {
    if status.state != State::Running {
        summary::problems(context, status).into_iter().for_each(print_stderr);
    } else if status.workers == 0 {
        print_stderr(summary::no_worker(context, &status.info));
    }
    context.show(status, status.job)
}
