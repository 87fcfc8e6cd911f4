//! The requests that send code or input files from this machine: jobs, pipelines, schedules, swaps and samples.

use std::collections::BTreeMap;

use async_trait::async_trait;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use taskbag_protocol::{DATA_SCHEME, Digest, JobId};

use super::connection::{Connection, json};
use super::local_job::{LocalJob, TemporaryData};
use super::server_client::ServerClient;
use crate::client::{OnJobId, PreparedJob};
use crate::error::{Context, Result};
use crate::files::local_paths::LocalPaths;
use crate::pipelines::{NewPipeline, PipelineRun, STEP_SCHEME, start_paths_at};
use crate::schedules::{ScheduleStatus, ScheduleTimes};
use crate::types::job::JobInfo;
use crate::types::new_job::NewJob;
use crate::types::plugin::{PluginRef, Resolved};
use crate::types::request::Request;
use crate::types::status::Status;

pub(super) struct RemoteJob {
    api: Connection,
    job: LocalJob,
}

#[async_trait]
impl PreparedJob for RemoteJob {
    fn local_paths(&self) -> &LocalPaths {
        &self.job.local_paths
    }

    fn fingerprint(&self) -> Digest {
        self.job.fingerprint
    }

    async fn start(self: Box<Self>, on_id: OnJobId<'_>) -> Result<JobInfo> {
        let Self { api, job } = *self;
        let mut data = TemporaryData::new(&api);
        let submitted = async {
            let status: Status = json(api.post(&["jobs"]).json(&data.add_job(job).await?)).await?;
            on_id(status.job);
            Ok(status.info)
        };
        let submitted = submitted.await;
        data.delete_after(submitted).await
    }

    async fn discard(self: Box<Self>) {}
}

impl ServerClient {
    pub(super) async fn prepare_remote(&self, plugin: &Resolved, request: Request) -> Result<RemoteJob> {
        Ok(RemoteJob { api: self.api.clone(), job: self.check_locally(plugin, request, |_| false).await? })
    }

    /// Has the server predict the job's time. `query` and the report are those of its route.
    pub async fn predict<T: DeserializeOwned>(
        &self,
        plugin: &Resolved,
        request: Request,
        query: &(impl Serialize + Sync),
    ) -> Result<T> {
        self.send_job(plugin, request, |job| self.api.post(&["predict"]).query(query).json(&job)).await
    }

    /// Has the server compare a job's code with `candidate`. `settings` are the other fields of its route's body.
    pub async fn compare<T: DeserializeOwned>(&self, job: JobId, candidate: &PluginRef, settings: Value) -> Result<T> {
        self.send_component(job, "compare", candidate, settings).await
    }

    pub(super) async fn send_schedule(
        &self,
        times: ScheduleTimes,
        plugin: &Resolved,
        request: Request,
    ) -> Result<ScheduleStatus> {
        let ScheduleTimes { name, cron, zone } = times;
        let body = |job| json!({ "name": name, "cron": cron, "zone": zone, "job": job });
        self.send_job(plugin, request, |job| self.api.post(&["schedules"]).json(&body(job))).await
    }

    pub(super) async fn send_pipeline(&self, pipeline: NewPipeline, is_dry_run: bool) -> Result<PipelineRun> {
        let NewPipeline { name, steps, folder } = pipeline;
        let (mut jobs, mut local_paths, mut all_paths) = (Vec::new(), BTreeMap::new(), LocalPaths::default());
        for (number, step) in (1..).zip(steps) {
            let (step_name, results) = (step.name.clone().unwrap_or(format!("{number}")), step.results.clone());
            let checked = async {
                let (plugin, mut request) = step.into_request(folder.as_deref())?;
                let plugin = self.find_component(&plugin).await?;
                if let Some(folder) = &folder {
                    start_paths_at(folder, &mut request, plugin.manifest()?);
                }
                let items = request.items.as_ref().filter(|items| !items.starts_with(DATA_SCHEME)).map(Into::into);
                let job = self.check_locally(&plugin, request, |value| value.starts_with(STEP_SCHEME)).await?;
                all_paths.add_step(&step_name, &job.local_paths, items, results);
                Result::<_>::Ok(job)
            };
            let job = checked.await.with_context(|| format!("the step {step_name}"))?;
            local_paths.insert(step_name, job.local_paths.clone());
            jobs.push(job);
        }
        all_paths.check(None)?;

        let mut data = TemporaryData::new(&self.api);
        let sent = async {
            let mut pipeline = NewPipeline { name, steps: Vec::new(), folder: None };
            for job in jobs {
                pipeline.steps.push(data.add_job(job).await?);
            }
            json(self.api.post(&["pipelines"]).query(&[("dry_run", is_dry_run)]).json(&pipeline)).await
        };
        let sent = sent.await;
        Ok(PipelineRun { status: data.delete_after(sent).await?, local_paths })
    }

    /// Posts `body` to one of the job's routes, with the component as its `plugin`.
    pub(super) async fn send_component<T: DeserializeOwned>(
        &self,
        job: JobId,
        route: &str,
        component: &PluginRef,
        mut body: Value,
    ) -> Result<T> {
        let mut data = TemporaryData::new(&self.api);
        body["plugin"] = data.add_component(&self.find_component(component).await?).await?.into();
        let outcome = json(self.api.post(&["jobs", &job.to_string(), route]).json(&body)).await;
        data.delete_after(outcome).await
    }

    async fn send_job<T: DeserializeOwned>(
        &self,
        plugin: &Resolved,
        request: Request,
        post: impl FnOnce(NewJob) -> RequestBuilder,
    ) -> Result<T> {
        let job = self.check_locally(plugin, request, |_| false).await?;
        let mut data = TemporaryData::new(&self.api);
        let outcome = match data.add_job(job).await {
            Ok(job) => json(post(job)).await,
            Err(error) => Err(error),
        };
        data.delete_after(outcome).await
    }
}
