//! [`Client`] for [`StoreClient`]. Operations of more than a few lines are in the neighbouring files.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use futures::stream::BoxStream;
use taskbag_protocol::{Access, JobId, ReadOptions, RetryOptions, RowKey, State, unknown_pipeline, unknown_schedule};

use super::bags::add_items::{add_items, add_numbered_items};
use super::bags::input_rows::input_rows;
use super::bags::row_stream::RowStream;
use super::jobs::logs::log_stream;
use super::jobs::outputs::download_outputs;
use super::jobs::watcher::JobWatcher;
use super::store_client::StoreClient;
use super::tasks::task_stream;
use crate::client::{Client, PreparedJob};
use crate::error::Result;
use crate::files::local_paths::LocalPaths;
use crate::items::{Added, ItemSource};
use crate::pipelines::{NewPipeline, PipelineRun, PipelineStatus};
use crate::rows::reader::RowReader;
use crate::rows::row::InputRow;
use crate::schedules::{ScheduleStatus, ScheduleTimes};
use crate::tasks::info::{TaskInfo, TaskQuery};
use crate::types::data_set::DataStatus;
use crate::types::demand::Demand;
use crate::types::disk_usage::DiskUsage;
use crate::types::job::{JobInfo, LogLine};
use crate::types::names::JobRef;
use crate::types::plugin::{PluginRef, PluginVersions, Resolved};
use crate::types::request::Request;
use crate::types::status::Status;
use crate::types::worker::WorkerStatus;

#[async_trait]
impl Client for StoreClient {
    async fn prepare_job(&self, plugin: &Resolved, request: Request) -> Result<Box<dyn PreparedJob>> {
        Ok(Box::new(self.prepare(plugin, request).await?))
    }

    async fn resolve_job(&self, job: &JobRef) -> Result<JobId> {
        self.find_job_id(job).await
    }

    async fn job(&self, job: JobId) -> Result<JobInfo> {
        Ok(JobInfo::from(&self.pool.job_handle(job).job().await?))
    }

    async fn jobs(&self) -> Result<Vec<JobInfo>> {
        Ok(self.visible_jobs().await?.iter().map(JobInfo::from).collect())
    }

    async fn status(&self, job: JobId) -> Result<Status> {
        self.status_of(&self.pool.job_handle(job).job().await?).await
    }

    async fn statuses(&self) -> Result<Vec<Status>> {
        self.statuses_of(self.visible_jobs().await?).await
    }

    async fn wait(&self, job: JobId) -> Result<JobInfo> {
        let mut watcher = JobWatcher::new(&self.pool.job_handle(job));
        loop {
            let job = watcher.next().await?;
            if job.state != State::Running {
                return Ok(JobInfo::from(&job));
            }
        }
    }

    async fn download_outputs(&self, job: JobId, paths: &LocalPaths, folder: &Path) -> Result<Vec<PathBuf>> {
        download_outputs(&self.pool.job_handle(job), paths, folder).await
    }

    fn logs(&self, job: JobId, task: Option<String>, follow: bool) -> BoxStream<'static, Result<Vec<LogLine>>> {
        log_stream(self.pool.job_handle(job), task, follow)
    }

    fn tasks(&self, job: JobId, query: TaskQuery) -> BoxStream<'static, Result<TaskInfo>> {
        task_stream(self.pool.job_handle(job), query)
    }

    async fn cancel(&self, job: JobId) -> Result<Status> {
        self.status_of(&self.pool.job_handle(job).cancel().await?).await
    }

    async fn retry(&self, job: JobId, options: RetryOptions) -> Result<Status> {
        self.status_of(&self.retry_job(&self.pool.job_handle(job), options).await?).await
    }

    async fn redo(&self, job: JobId, component: &str) -> Result<Status> {
        self.status_of(&self.redo_component(&self.pool.job_handle(job), component).await?).await
    }

    async fn pause(&self, job: JobId) -> Result<Status> {
        self.status_of(&self.pool.job_handle(job).pause().await?).await
    }

    async fn resume(&self, job: JobId) -> Result<Status> {
        self.status_of(&self.pool.job_handle(job).resume().await?).await
    }

    async fn swap(&self, job: JobId, import: Option<&str>, replacement: &PluginRef) -> Result<Status> {
        self.status_of(&self.swap_code(&self.pool.job_handle(job), import, replacement).await?).await
    }

    async fn remove(&self, job: JobId) -> Result<()> {
        Ok(self.pool.job_handle(job).remove().await?)
    }

    async fn add_items(&self, job: JobId, source: ItemSource) -> Result<Added> {
        add_items(&self.pool.job_handle(job), source).await
    }

    async fn add_numbered_items(&self, job: JobId, source: ItemSource) -> Result<()> {
        add_numbered_items(&self.pool.job_handle(job), source).await
    }

    fn input_rows(&self, job: JobId) -> BoxStream<'static, Result<InputRow>> {
        input_rows(self.pool.job_handle(job))
    }

    fn rows(&self, job: JobId, options: ReadOptions, follow: bool) -> Result<Box<dyn RowReader>> {
        Ok(Box::new(RowStream::new(&self.pool.job_handle(job), options, follow)?))
    }

    async fn acknowledge(&self, job: JobId, rows: &[RowKey]) -> Result<()> {
        Ok(self.pool.job_handle(job).acknowledge(rows).await?)
    }

    async fn close(&self, job: JobId) -> Result<Status> {
        self.status_of(&self.pool.job_handle(job).close().await?).await
    }

    async fn run_pipeline(&self, pipeline: NewPipeline, is_dry_run: bool) -> Result<PipelineRun> {
        self.start_pipeline(pipeline, is_dry_run).await
    }

    async fn pipeline(&self, name: &str) -> Result<PipelineStatus> {
        self.status_of_pipeline(
            self.pool.pipeline(&self.private_name("a pipeline", name, unknown_pipeline)?).await?,
            false,
        )
        .await
    }

    async fn pipelines(&self) -> Result<Vec<PipelineStatus>> {
        let mut statuses = Vec::new();
        for pipeline in self.pool.pipelines().await?.into_iter().filter(|pipeline| self.sees_private(&pipeline.name)) {
            statuses.push(self.status_of_pipeline(pipeline, false).await?);
        }
        Ok(statuses)
    }

    async fn remove_pipeline(&self, name: &str) -> Result<()> {
        Ok(self.pool.remove_pipeline(&self.private_name("a pipeline", name, unknown_pipeline)?).await?)
    }

    async fn add_schedule(&self, times: ScheduleTimes, plugin: &Resolved, request: Request) -> Result<ScheduleStatus> {
        Ok(self.store_schedule(times, plugin, request).await?.into())
    }

    async fn schedules(&self) -> Result<Vec<ScheduleStatus>> {
        let schedules = self.pool.schedules().await?.into_iter().filter(|schedule| self.sees_private(&schedule.name));
        Ok(schedules.map(ScheduleStatus::from).collect())
    }

    async fn remove_schedule(&self, name: &str) -> Result<()> {
        Ok(self.pool.remove_schedule(&self.private_name("a schedule", name, unknown_schedule)?).await?)
    }

    async fn notice_secret(&self, should_renew: bool) -> Result<String> {
        self.notice_secret_of(self.caller.name(), should_renew).await
    }

    async fn resolve(&self, plugin: &PluginRef) -> Result<Resolved> {
        StoreClient::resolve(self, plugin).await
    }

    async fn plugins(&self) -> Result<Vec<PluginVersions>> {
        StoreClient::plugins(self).await
    }

    async fn push_file(&self, path: &Path, name: Option<&str>, force: bool) -> Result<PluginVersions> {
        self.push_component_file(path, name, force).await
    }

    async fn roll_back(&self, name: &str, expected: Option<u32>) -> Result<PluginVersions> {
        self.roll_back_plugin(name, expected).await
    }

    async fn use_version(&self, name: &str, version: u32) -> Result<PluginVersions> {
        self.use_plugin_version(name, version).await
    }

    async fn remove_plugin(&self, name: &str) -> Result<()> {
        self.remove_plugin_name(name).await
    }

    async fn put_data_set(&self, path: &Path, name: Option<&str>) -> Result<DataStatus> {
        Ok(self.upload_data_set(path, name).await?.into())
    }

    async fn data_sets(&self) -> Result<Vec<DataStatus>> {
        Ok(self.visible_data_sets().await?.into_iter().map(DataStatus::from).collect())
    }

    async fn remove_data_set(&self, name: &str) -> Result<()> {
        Ok(self.pool.remove_data_set(&self.data_set_name(name, Access::Write).await?.to_string()).await?)
    }

    async fn workers(&self) -> Result<Vec<WorkerStatus>> {
        Ok(self.visible_workers().await?.into_iter().map(WorkerStatus::from).collect())
    }

    async fn has_worker(&self, job: JobId) -> Result<bool> {
        let job = self.pool.job_handle(job).job().await?;
        Ok(self.pool.workers().await?.iter().any(|worker| worker.serves(&job)))
    }

    async fn demand(&self, group: Option<&str>) -> Result<Demand> {
        self.estimate_demand(group).await
    }

    async fn disk_usage(&self) -> Result<Vec<DiskUsage>> {
        self.measure_disk_usage().await
    }

    async fn collect_garbage(&self, age: Duration, is_dry_run: bool) -> Result<Vec<DiskUsage>> {
        self.free_disk_space(age, is_dry_run).await
    }

    async fn repair(&self) -> Result<Vec<String>> {
        Ok(self.pool.delete_damaged_names().await?)
    }

    fn is_billed(&self) -> bool {
        self.pool.store().properties.billed
    }
}
