//! `pipeline run`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use futures::future::join_all;
use serde::Serialize;
use taskbag_client::{Client, JobId, NewPipeline, PipelineRun, PipelineStatus, State, StepState, StepStatus};

use crate::args::{SecretArg, SlotArgs, slot_count};
use crate::context::Context;
use crate::exit::Unsuccessful;
use crate::job_view::local_worker::while_serving;
use crate::job_view::pipeline::{describe, describe_plan};
use crate::job_view::progress::warn_if_unserved;
use crate::job_view::sweep::write_results;
use crate::output::print_stderr;
use crate::user_files::remember_paths;

#[derive(clap::Args)]
pub struct RunPipeline {
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// Only say which steps would run, and why
    #[arg(long)]
    dry_run: bool,
    /// Submit the steps, print the pipeline's name and return; the same command without this writes the outputs
    #[arg(long)]
    detach: bool,
    /// How many slots to run in this process; 0 leaves the steps to the pool [default: one for each core]
    #[arg(long, value_name = "N", value_parser = slot_count())]
    workers: Option<usize>,
    /// Give this process's slots a secret, for the steps that name it
    #[arg(long, value_name = "NAME=FILE")]
    secret: Vec<SecretArg>,
    #[command(flatten)]
    slots: SlotArgs,
}

#[derive(Serialize)]
struct StatusWithFiles<'a> {
    #[serde(flatten)]
    status: &'a PipelineStatus,
    files: Vec<PathBuf>,
}

/// The steps of a run that this command waits for.
struct Steps<'a> {
    context: &'a Context,
    client: &'a dyn Client,
    run: &'a PipelineRun,
    /// Where each bag's rows go, by the step's name.
    results: BTreeMap<String, PathBuf>,
}

impl RunPipeline {
    pub async fn run(self, context: &Context) -> Result<()> {
        let pipeline = NewPipeline::read(&self.file)?;
        let results = pipeline.steps.iter().filter_map(|step| step.name.clone().zip(step.results.clone())).collect();
        let count =
            if self.detach || self.dry_run { 0 } else { self.workers.unwrap_or_else(|| context.default_slots()) };
        let slots = self.slots.slots(count, &self.secret)?;
        let client = context.client_for(&slots).await?;
        let run = client.run_pipeline(pipeline, self.dry_run).await.with_context(|| self.file.display().to_string())?;
        if self.dry_run {
            return context.show(&run.status, describe_plan(&run.status));
        }
        let steps = Steps { context, client: &*client, run: &run, results };
        for (step, job) in steps.jobs().filter(|(step, _)| step.runs) {
            remember_paths(job, &run.local_paths[&step.name]);
        }
        let unfinished: Vec<_> = steps.jobs().filter(|(step, _)| !step.state.has_ended()).map(|(_, job)| job).collect();
        if self.detach {
            if !unfinished.is_empty() && client.workers().await?.is_empty() {
                print_stderr(format_args!("No worker is live. Start one with: {}", context.command("worker")));
            }
            return context.show(&run.status, &run.status.name);
        }
        if !unfinished.is_empty() {
            let name = &run.status.name;
            print_stderr(format_args!(
                "The pipeline {name} is submitted. If this is stopped, the same command continues it."
            ));
        }
        let Some(files) = while_serving(&client, slots, &unfinished, steps.finish(&unfinished)).await? else {
            bail!("interrupted; the steps are kept, and the same command continues them");
        };
        let status = if unfinished.is_empty() { run.status } else { client.pipeline(&run.status.name).await? };
        context.show(&StatusWithFiles { status: &status, files }, describe(&status))?;
        if status.state == State::Done { Ok(()) } else { Err(Unsuccessful.into()) }
    }
}

impl Steps<'_> {
    fn jobs(&self) -> impl Iterator<Item = (&StepStatus, JobId)> {
        self.run.status.steps.iter().filter_map(|step| Some((step, step.job?)))
    }

    /// Waits for every step, and returns the files that were written.
    async fn finish(&self, unfinished: &[JobId]) -> Result<Vec<PathBuf>> {
        let steps = self.jobs().filter(|(step, _)| step.state != StepState::Removed);
        // One step's failure to write does not stop the others.
        let finishing = join_all(steps.map(|(step, job)| self.finish_step(step, job)));
        let written = tokio::select! {
            written = finishing => written,
            () = warn_if_unserved(self.context, self.client, unfinished) => unreachable!("it never returns"),
        };
        Ok(written.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    async fn finish_step(&self, step: &StepStatus, job: JobId) -> Result<Vec<PathBuf>> {
        let Self { context, client, run, results } = self;
        let in_step = || format!("the step {}", step.name);
        let ended = client.wait(job).await.with_context(in_step)?;
        let downloaded = client.download_outputs(job, &run.local_paths[&step.name], Path::new("")).await;
        let mut files = downloaded.with_context(in_step)?;
        if let Some(path) = results.get(&step.name) {
            files.extend(write_results(context, *client, &ended, Some(path.clone())).await.with_context(in_step)?);
        }
        if !step.state.has_ended() {
            print_stderr(format_args!("The step {} is {}.", step.name, ended.state));
        }
        Ok(files)
    }
}
