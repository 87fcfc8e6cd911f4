//! Checking a whole pipeline, and choosing each step's job. Nothing is uploaded or submitted here.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use taskbag_protocol::{DATA_SCHEME, Digest, Item, JOB_SCHEME, JobId, Pipeline, PipelineStep, State};
use taskbag_sandbox::OptionKind;

use crate::error::{Context, Result};
use crate::files::local_paths::LocalPaths;
use crate::pipelines::{NewPipeline, Step, start_paths_at, step_output};
use crate::rows::encoder::RowFormat;
use crate::store::jobs::checked_request::CheckedRequest;
use crate::store::jobs::sources::PlannedJobs;
use crate::store::store_client::StoreClient;
use crate::types::names::JobRef;
use crate::types::new_job::NewJob;
use crate::types::plugin::{PluginRef, Resolved};
use crate::usage_error;

const MAX_STEPS: usize = 1000;

pub(super) struct PlannedStep {
    pub record: PipelineStep,
    pub request: CheckedRequest,
}

/// Plans one step after another.
struct Planner<'a> {
    client: &'a StoreClient,
    folder: Option<&'a Path>,
    last_run: Option<Pipeline>,
    steps: Vec<PlannedStep>,
    jobs: PlannedJobs,
    /// The local files of all the steps so far.
    paths: LocalPaths,
}

impl StoreClient {
    /// Returns the steps, each after those that it needs.
    pub(super) async fn plan_pipeline(&self, pipeline: NewPipeline) -> Result<Vec<PlannedStep>> {
        if !(1..=MAX_STEPS).contains(&pipeline.steps.len()) {
            usage_error!("a pipeline must have from 1 to {MAX_STEPS} steps");
        }
        let folder = pipeline.folder.as_deref();
        let (mut steps, mut plugins) = (Vec::new(), Vec::new());
        for (number, mut new) in (1..).zip(pipeline.steps) {
            let Some(name) = new.name.clone() else { usage_error!("step {number} needs a `name`") };
            new.reuse = true;
            let step = self.resolve_step(&name, new, folder, &mut plugins).await;
            steps.push(step.with_context(|| format!("the step {name}"))?);
        }
        let last_run = match self.pool.pipeline(&pipeline.name).await {
            Err(taskbag_protocol::Error::Unknown(_)) => None,
            found => self.pool.skip_damaged(found)?,
        };
        let (jobs, paths) = Default::default();
        let mut planner = Planner { client: self, folder, last_run, steps: Vec::new(), jobs, paths };
        for step in Step::in_order(steps)? {
            let name = step.name.clone();
            planner.add(step).await.with_context(|| format!("the step {name}"))?;
        }
        planner.paths.check(None)?;
        Ok(planner.steps)
    }

    /// `plugins` has those that earlier steps named, so that each is read once and has one version in the whole run.
    async fn resolve_step(
        &self,
        name: &str,
        mut new: NewJob,
        folder: Option<&Path>,
        plugins: &mut Vec<(PluginRef, Resolved)>,
    ) -> Result<Step> {
        if new.key.is_some() || new.open_bag {
            usage_error!("a step takes neither `key` nor `open_bag`: a bag needs `items` or `items_from`");
        }
        let results = if folder.is_some() { new.results.take() } else { None };
        let (reference, request) = new.into_request(folder)?;
        let plugin = match plugins.iter().find(|(known, _)| *known == reference) {
            Some((_, plugin)) => plugin.clone(),
            None => self.resolve(&reference).await?,
        };
        plugins.push((reference, plugin.clone()));
        if let Some(results) = &results {
            RowFormat::of_file(results)?;
            if !request.is_for_bag() && !plugin.inspection.is_command {
                usage_error!("only a bag has `results`: give it `items` or `items_from`");
            }
        }
        Step::new(name.into(), plugin, request, results)
    }
}

impl Planner<'_> {
    async fn add(&mut self, mut step: Step) -> Result<()> {
        self.rewrite_references(&mut step)?;
        let items_path = step.request.items.clone().filter(|items| !items.starts_with(DATA_SCHEME));
        let mut request = self.client.check_request(&step.plugin, step.request, &self.jobs).await?;
        request.files.look_up_data_sets(&self.client.pool, &mut request.spec).await?;
        self.paths.add_step(&step.name, &request.files.local_paths, items_path.map(Into::into), step.results);

        let items = digest_of(&request.items);
        let (job, runs, reason) = match self.keep_or_explain(&step.name, &request, items).await? {
            Ok((job, State::Running)) => (job, false, "its last job is still running".into()),
            Ok((job, _)) => (job, false, "nothing changed".into()),
            Err(reason) => (self.client.pool.new_job_handle().id(), true, reason),
        };
        let (plugin, needs) = (request.code.plugin.label.clone(), step.needs.into_iter().collect());
        self.jobs.insert(job, Arc::new(request.spec.clone()));
        let record = PipelineStep { name: step.name, plugin, needs, job, runs, reason, items };
        self.steps.push(PlannedStep { record, request });
        Ok(())
    }

    /// Replaces the names of steps with the ids of their jobs, and makes paths start at the pipeline's folder.
    fn rewrite_references(&self, Step { plugin, request, .. }: &mut Step) -> Result<()> {
        let job_of = |name: &str| {
            let step = self.steps.iter().find(|step| step.record.name == name);
            step.expect("the steps are in order").record.job
        };
        let manifest = plugin.manifest()?;
        for option in
            manifest.options.iter().filter(|it| matches!(it.kind, OptionKind::Input | OptionKind::InputFolder))
        {
            if let Some(Value::String(value)) = request.options.get_mut(&option.name)
                && let Some((step, output)) = step_output(value)?
            {
                *value = format!("{JOB_SCHEME}{}/{output}", job_of(step));
            }
        }
        if let Some(folder) = self.folder {
            start_paths_at(folder, request, manifest);
        }
        for JobRef(name) in request.after.iter_mut().chain(&mut request.items_from) {
            *name = job_of(name).to_string();
        }
        Ok(())
    }

    /// Returns the step's job from the last run if that still stands, and otherwise why the step has to run.
    async fn keep_or_explain(
        &self,
        name: &str,
        request: &CheckedRequest,
        items: Option<Digest>,
    ) -> Result<Result<(JobId, State), String>> {
        let pool = &self.client.pool;
        let Some(last) = self.last_run.iter().flat_map(|run| &run.steps).find(|step| step.name == name) else {
            return Ok(Err("it has not run before".into()));
        };
        let earlier = pool.skip_damaged(pool.job_handle(last.job).find_job().await)?.flatten();
        let Some(earlier) = earlier.filter(|job| job.state != State::Removed) else {
            return Ok(Err("its last job was removed".into()));
        };
        if last.items != items {
            return Ok(Err("its items changed".into()));
        }
        let names: BTreeMap<_, _> = self.steps.iter().map(|step| (step.record.job, step.record.name.clone())).collect();
        Ok(self.client.find_change(request, &earlier, &names).await?.map_or(Ok((earlier.id, earlier.state)), Err))
    }
}

fn digest_of(items: &[Item]) -> Option<Digest> {
    let digests: Vec<_> = items.iter().flat_map(|item| Digest::of(&item.payload).0).collect();
    (!items.is_empty()).then(|| Digest::of(&digests))
}
