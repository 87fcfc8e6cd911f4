//! `status`, `logs`, `cancel`, `pause`, `resume`, `retry`, `redo`, `rm` and `swap`.

use std::time::Duration;

use anyhow::Result;
use bytesize::ByteSize;
use futures::TryStreamExt;
use serde_json::json;
use taskbag_client::{JobRef, RetryOptions, RetryOutlook, State, Status};

use crate::args::{Replacement, duration};
use crate::context::Context;
use crate::job_view::summary;
use crate::output::{print_stderr, seconds};
use crate::user_files::delete_paths;

#[derive(clap::Args)]
pub struct Logs {
    job: JobRef,
    /// Print only the lines of the task, or of the open bag's item, that has this id
    #[arg(value_name = "TASK|ITEM", allow_negative_numbers = true)]
    task: Option<String>,
    /// Keep printing until the job ends
    #[arg(long)]
    follow: bool,
}

#[derive(clap::Args)]
pub struct Swap {
    job: JobRef,
    /// IMPORT=PLUGIN for one of its imports, or PLUGIN for the job's own plugin
    #[arg(value_name = "[IMPORT=]PLUGIN")]
    replacement: Replacement,
}

#[derive(clap::Args)]
pub struct Retry {
    job: JobRef,
    /// After a swap, keep the results of the version that failed, and run only the failed tasks
    #[arg(long)]
    keep_results: bool,
    /// A new time limit for each run of a task
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    timeout: Option<Duration>,
    /// A new memory limit for each task
    #[arg(long, value_name = "SIZE")]
    memory: Option<ByteSize>,
    /// A new maximum number of attempts for each task
    #[arg(long, value_name = "N")]
    attempts: Option<u32>,
    /// A new limit on the data that each task writes to blobs
    #[arg(long, value_name = "SIZE")]
    max_write: Option<ByteSize>,
}

#[derive(clap::Args)]
pub struct Redo {
    job: JobRef,
    /// The plugin or imported component, as `status` names it; `swap` must have replaced it
    #[arg(value_name = "PLUGIN@VERSION")]
    component: String,
}

pub async fn status(context: &Context, job: &JobRef) -> Result<()> {
    let client = context.client().await?;
    let status = client.status(client.resolve_job(job).await?).await?;
    let lines =
        [summary::brief(&status), summary::details(&status)].into_iter().chain(summary::problems(context, &status));
    context.show(&status, lines.collect::<Vec<_>>().join("\n"))?;
    report_obstacle(context, &status);
    Ok(())
}

pub async fn list(context: &Context) -> Result<()> {
    let statuses = context.client().await?.statuses().await?;
    context.list(&statuses, ["JOB", "PLUGIN", "STATE", "TASKS", "TIME", "STARTED", "OWNER", "NAME"], |status| {
        [
            status.job.to_string(),
            status.plugin.clone(),
            summary::state(status),
            format!("{}/{}", status.tasks.done, status.tasks.total),
            seconds(status.seconds),
            status.created.clone(),
            status.owner.to_string(),
            status.name.clone().unwrap_or_default(),
        ]
    })
}

pub async fn cancel(context: &Context, job: &JobRef) -> Result<()> {
    let client = context.client().await?;
    let status = client.cancel(client.resolve_job(job).await?).await?;
    report_change(context, &status, "is cancelled")
}

pub async fn pause(context: &Context, job: &JobRef) -> Result<()> {
    let client = context.client().await?;
    let status = client.pause(client.resolve_job(job).await?).await?;
    report_change(context, &status, "starts no more tasks")
}

pub async fn resume(context: &Context, job: &JobRef) -> Result<()> {
    let client = context.client().await?;
    let status = client.resume(client.resolve_job(job).await?).await?;
    report_change(context, &status, &format!("is {}", status.state))
}

pub async fn remove(context: &Context, job: &JobRef) -> Result<()> {
    let client = context.client().await?;
    let job = client.resolve_job(job).await?;
    client.remove(job).await?;
    delete_paths(job);
    context.show(&json!({ "job": job, "removed": true }), format_args!("Job {job} is removed."))
}

/// Says why a running job makes no progress, if it is paused or has no worker.
fn report_obstacle(context: &Context, status: &Status) {
    if status.paused {
        print_stderr(summary::paused(context, status.job));
    } else if status.state == State::Running && status.workers == 0 {
        print_stderr(summary::no_worker(context, &status.info));
    }
}

/// Prints "Job ID `change`.", and advice if the job now needs a worker or a retry.
fn report_change(context: &Context, status: &Status, change: &str) -> Result<()> {
    report_obstacle(context, status);
    if status.retry_outlook >= Some(RetryOutlook::MaySucceed) {
        summary::advice_on_failure(context, status).into_iter().for_each(print_stderr);
    }
    context.show(status, format_args!("Job {} {change}.", status.job))
}

impl Retry {
    pub async fn run(self, context: &Context) -> Result<()> {
        let options = RetryOptions {
            keep_results: self.keep_results,
            memory_bytes: self.memory.map(|size| size.0),
            timeout: self.timeout,
            attempts: self.attempts,
            written_bytes: self.max_write.map(|size| size.0),
        };
        let client = context.client().await?;
        let before = client.job(client.resolve_job(&self.job).await?).await?;
        let status = client.retry(before.id, options).await?;
        let change = match status.discarded.get(before.discarded_count..).unwrap_or_default() {
            [] => "is running its failed tasks again".into(),
            redone => format!("is running its failed tasks again, and redoing the work of {}", redone.join(" and ")),
        };
        report_change(context, &status, &change)
    }
}

impl Redo {
    pub async fn run(self, context: &Context) -> Result<()> {
        let client = context.client().await?;
        let status = client.redo(client.resolve_job(&self.job).await?, &self.component).await?;
        let change = match status.state {
            State::Running => format!("is redoing the work of {}", self.component),
            state => format!("is {state}, and the work of {} has been redone already", self.component),
        };
        report_change(context, &status, &change)
    }
}

impl Swap {
    pub async fn run(self, context: &Context) -> Result<()> {
        let Replacement { import, plugin } = self.replacement;
        let client = context.client().await?;
        let status = client.swap(client.resolve_job(&self.job).await?, import.as_deref(), &plugin).await?;
        let label = import.and_then(|import| status.info.with.get(&import)).unwrap_or(&status.plugin);
        if status.state == State::Done && status.retry_outlook.is_none() {
            let redo = context.command(format_args!("redo {} PLUGIN@VERSION", status.job));
            print_stderr(format_args!("The job is done. To replace the results of an earlier version: {redo}"));
        }
        report_change(context, &status, &format!("uses {label} for the tasks not yet started"))
    }
}

impl Logs {
    pub async fn run(self, context: &Context) -> Result<()> {
        let client = context.client().await?;
        let mut batches = client.logs(client.resolve_job(&self.job).await?, self.task, self.follow);
        while let Some(lines) = batches.try_next().await? {
            for line in lines {
                context.show(&line, format_args!("{} {} {}", line.at, line.task, line.text))?;
            }
        }
        Ok(())
    }
}
