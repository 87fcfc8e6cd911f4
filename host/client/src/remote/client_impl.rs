//! [`Client`] for [`ServerClient`]. Operations of more than a few lines are in the neighbouring files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::stream::{self, BoxStream, StreamExt, TryStreamExt};
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde_json::json;
use taskbag_protocol::{FilePattern, JobId, ReadOptions, RetryOptions, RowKey, State};
use tokio::task::spawn_blocking;

use super::connection::{RETRY_INTERVAL, json, json_lines};
use super::rows::RemoteRows;
use super::server_client::ServerClient;
use super::upload::LocalFiles;
use crate::client::{Client, PreparedJob};
use crate::data_files::{data_set_files, default_data_set_name};
use crate::error::{Context, Error, Result};
use crate::files::input_folder::InputFolder;
use crate::files::local_paths::LocalPaths;
use crate::items::{Added, ItemSource};
use crate::pipelines::{NewPipeline, PipelineRun, PipelineStatus};
use crate::rows::reader::RowReader;
use crate::rows::row::InputRow;
use crate::schedules::{ScheduleStatus, ScheduleTimes};
use crate::tasks::info::{TaskInfo, TaskPage, TaskQuery};
use crate::transfer::outputs::JobOutput;
use crate::types::data_set::DataStatus;
use crate::types::demand::Demand;
use crate::types::disk_usage::DiskUsage;
use crate::types::job::{JobInfo, LogLine};
use crate::types::names::JobRef;
use crate::types::plugin::{PluginRef, PluginVersions, Resolved, fallback_name, read_component};
use crate::types::request::Request;
use crate::types::status::Status;
use crate::types::worker::WorkerStatus;

const TASKS_PER_PAGE: usize = 10_000;

#[derive(Deserialize)]
struct NoticeSecret {
    secret: String,
}

impl ServerClient {
    fn get_job(&self, job: JobId, route: &str) -> RequestBuilder {
        self.api.get(&["jobs", &job.to_string(), route])
    }

    fn post_job(&self, job: JobId, route: &str) -> RequestBuilder {
        self.api.post(&["jobs", &job.to_string(), route])
    }
}

#[async_trait]
impl Client for ServerClient {
    async fn prepare_job(&self, plugin: &Resolved, request: Request) -> Result<Box<dyn PreparedJob>> {
        Ok(Box::new(self.prepare_remote(plugin, request).await?))
    }

    async fn resolve_job(&self, JobRef(text): &JobRef) -> Result<JobId> {
        match text.parse() {
            Ok(id) => Ok(id),
            Err(_) => Ok(json::<JobInfo>(self.api.get(&["jobs", text, "info"])).await?.id),
        }
    }

    async fn job(&self, job: JobId) -> Result<JobInfo> {
        json(self.get_job(job, "info")).await
    }

    async fn jobs(&self) -> Result<Vec<JobInfo>> {
        Ok(self.statuses().await?.into_iter().map(|status| status.info).collect())
    }

    async fn status(&self, job: JobId) -> Result<Status> {
        json(self.api.get(&["jobs", &job.to_string()])).await
    }

    async fn statuses(&self) -> Result<Vec<Status>> {
        json(self.api.get(&["jobs"]).query(&[("limit", u32::MAX)])).await
    }

    async fn wait(&self, job: JobId) -> Result<JobInfo> {
        let mut has_warned = false;
        loop {
            match json::<JobInfo>(self.get_job(job, "info").query(&[("wait", true)])).await {
                Ok(info) if info.state == State::Running => has_warned = false,
                Err(Error::Unavailable(cause)) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        tracing::warn!("waiting for the server: {cause}");
                    }
                    tokio::time::sleep(RETRY_INTERVAL).await;
                }
                outcome => return outcome,
            }
        }
    }

    async fn download_outputs(&self, job: JobId, paths: &LocalPaths, folder: &Path) -> Result<Vec<PathBuf>> {
        let outputs: Vec<JobOutput> = json(self.get_job(job, "outputs")).await?;
        paths.download(&outputs, &|output| self.api.read_output(job, output.key()), folder).await
    }

    fn logs(&self, job: JobId, task: Option<String>, follow: bool) -> BoxStream<'static, Result<Vec<LogLine>>> {
        let request = self.api.get(&["jobs", &job.to_string(), "logs", "stream"]);
        json_lines(request.query(&[("task", task)]).query(&[("follow", follow)]))
    }

    fn tasks(&self, job: JobId, query: TaskQuery) -> BoxStream<'static, Result<TaskInfo>> {
        let (client, limit) = (self.clone(), query.limit.unwrap_or(usize::MAX));
        let pages = stream::try_unfold(Some(query.offset), move |offset| {
            let request = client.get_job(job, "tasks").query(&[("state", query.state)]).query(&[("item", &query.item)]);
            async move {
                let Some(offset) = offset else { return Ok(None) };
                let request = request.query(&[("offset", offset), ("limit", limit.clamp(1, TASKS_PER_PAGE))]);
                let TaskPage { tasks, next_offset } = json(request).await?;
                Result::<_>::Ok(Some((stream::iter(tasks).map(Ok), next_offset)))
            }
        });
        pages.try_flatten().take(limit).boxed()
    }

    async fn cancel(&self, job: JobId) -> Result<Status> {
        json(self.post_job(job, "cancel")).await
    }

    async fn retry(&self, job: JobId, options: RetryOptions) -> Result<Status> {
        let RetryOptions { keep_results, memory_bytes, timeout, attempts, written_bytes } = options;
        let body = json!({
            "keep_results": keep_results,
            "memory_bytes": memory_bytes,
            "timeout_seconds": timeout.map(|timeout| timeout.as_secs_f64()),
            "attempts": attempts,
            "written_bytes": written_bytes,
        });
        json(self.post_job(job, "retry").json(&body)).await
    }

    async fn redo(&self, job: JobId, component: &str) -> Result<Status> {
        json(self.post_job(job, "redo").json(&json!({ "plugin": component }))).await
    }

    async fn pause(&self, job: JobId) -> Result<Status> {
        json(self.post_job(job, "pause")).await
    }

    async fn resume(&self, job: JobId) -> Result<Status> {
        json(self.post_job(job, "resume")).await
    }

    async fn swap(&self, job: JobId, import: Option<&str>, replacement: &PluginRef) -> Result<Status> {
        self.send_component(job, "swap", replacement, json!({ "import": import })).await
    }

    async fn remove(&self, job: JobId) -> Result<()> {
        self.api.delete(&["jobs", &job.to_string()]).await
    }

    async fn add_items(&self, job: JobId, source: ItemSource) -> Result<Added> {
        self.api.add_items(job, source).await
    }

    async fn add_numbered_items(&self, job: JobId, source: ItemSource) -> Result<()> {
        self.api.add_numbered_items(job, source).await
    }

    fn input_rows(&self, job: JobId) -> BoxStream<'static, Result<InputRow>> {
        json_lines(self.get_job(job, "inputs"))
    }

    fn rows(&self, job: JobId, options: ReadOptions, follow: bool) -> Result<Box<dyn RowReader>> {
        Ok(Box::new(RemoteRows::new(self.api.clone(), job, options, follow)))
    }

    async fn acknowledge(&self, job: JobId, rows: &[RowKey]) -> Result<()> {
        self.api.acknowledge(&job.to_string(), rows).await
    }

    async fn close(&self, job: JobId) -> Result<Status> {
        json(self.post_job(job, "close")).await
    }

    async fn run_pipeline(&self, pipeline: NewPipeline, is_dry_run: bool) -> Result<PipelineRun> {
        self.send_pipeline(pipeline, is_dry_run).await
    }

    async fn pipeline(&self, name: &str) -> Result<PipelineStatus> {
        json(self.api.get(&["pipelines", name])).await
    }

    async fn pipelines(&self) -> Result<Vec<PipelineStatus>> {
        json(self.api.get(&["pipelines"])).await
    }

    async fn remove_pipeline(&self, name: &str) -> Result<()> {
        self.api.delete(&["pipelines", name]).await
    }

    async fn add_schedule(&self, times: ScheduleTimes, plugin: &Resolved, request: Request) -> Result<ScheduleStatus> {
        self.send_schedule(times, plugin, request).await
    }

    async fn schedules(&self) -> Result<Vec<ScheduleStatus>> {
        json(self.api.get(&["schedules"])).await
    }

    async fn remove_schedule(&self, name: &str) -> Result<()> {
        self.api.delete(&["schedules", name]).await
    }

    async fn notice_secret(&self, should_renew: bool) -> Result<String> {
        let request = self.api.post(&["notices", "secret"]).json(&json!({ "renew": should_renew }));
        Ok(json::<NoticeSecret>(request).await?.secret)
    }

    async fn resolve(&self, plugin: &PluginRef) -> Result<Resolved> {
        self.find_component(plugin).await
    }

    async fn plugins(&self) -> Result<Vec<PluginVersions>> {
        json(self.api.get(&["plugins"])).await
    }

    async fn push_file(&self, path: &Path, name: Option<&str>, force: bool) -> Result<PluginVersions> {
        let request =
            self.api.post(&["plugins"]).query(&[("name", name), ("fallback_name", Some(&fallback_name(path)))]);
        let pushed = json(request.query(&[("force", force)]).body(read_component(path).await?)).await;
        pushed.with_context(|| format!("cannot push {}", path.display()))
    }

    async fn roll_back(&self, name: &str, expected: Option<u32>) -> Result<PluginVersions> {
        let plugin = PluginRef::Named { name: name.into(), version: expected };
        json(self.api.post(&["plugins", &plugin.to_string(), "rollback"])).await
    }

    async fn use_version(&self, name: &str, version: u32) -> Result<PluginVersions> {
        json(self.api.post(&["plugins", &format!("{name}@{version}"), "use"])).await
    }

    async fn remove_plugin(&self, name: &str) -> Result<()> {
        self.api.delete(&["plugins", name]).await
    }

    async fn put_data_set(&self, path: &Path, name: Option<&str>) -> Result<DataStatus> {
        let (name, _) = default_data_set_name(path, name)?;
        let files = if path.is_dir() {
            LocalFiles::of_folder(&InputFolder::scan(path, &FilePattern::default())?)
        } else {
            let files = data_set_files(self, path).await?;
            spawn_blocking(move || LocalFiles::of_file(&files)).await??
        };
        self.api.upload(Arc::new(files), Some(&name)).await
    }

    async fn data_sets(&self) -> Result<Vec<DataStatus>> {
        json(self.api.get(&["data"])).await
    }

    async fn remove_data_set(&self, name: &str) -> Result<()> {
        self.api.delete(&["data", name]).await
    }

    async fn workers(&self) -> Result<Vec<WorkerStatus>> {
        json(self.api.get(&["workers"])).await
    }

    async fn has_worker(&self, job: JobId) -> Result<bool> {
        let status = self.status(job).await?;
        Ok(status.state != State::Running || status.workers > 0)
    }

    async fn demand(&self, group: Option<&str>) -> Result<Demand> {
        json(self.api.get(&["demand"]).query(&[("group", group)])).await
    }

    async fn disk_usage(&self) -> Result<Vec<DiskUsage>> {
        json(self.api.get(&["usage"])).await
    }

    async fn collect_garbage(&self, age: Duration, is_dry_run: bool) -> Result<Vec<DiskUsage>> {
        let body = json!({ "older_than_seconds": age.as_secs_f64(), "dry_run": is_dry_run });
        json(self.api.post(&["gc"]).json(&body)).await
    }

    async fn repair(&self) -> Result<Vec<String>> {
        json(self.api.post(&["repair"])).await
    }

    fn is_billed(&self) -> bool {
        false
    }
}
