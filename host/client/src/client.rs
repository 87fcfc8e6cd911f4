//! The operations that a user can ask of a pool.

use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use futures::stream::BoxStream;
use taskbag_protocol::{Digest, JobId, ReadOptions, RetryOptions, RowKey};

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
use crate::types::new_job::NewJob;
use crate::types::plugin::{PluginRef, PluginVersions, Resolved};
use crate::types::request::Request;
use crate::types::status::Status;
use crate::types::worker::WorkerStatus;
use crate::users::operations::UserOperations;

/// Gets a new job's id as early as that is known: on a store, before any worker can see the job.
pub type OnJobId<'a> = &'a mut (dyn FnMut(JobId) + Send);

/// A request that has been checked. It must be started or discarded.
#[async_trait]
pub trait PreparedJob: Send + Sync {
    fn local_paths(&self) -> &LocalPaths;

    /// Equal for two jobs only if they have the same code, options, input files and settings.
    fn fingerprint(&self) -> Digest;

    /// If an earlier submission had the same key, returns its job instead.
    async fn start(self: Box<Self>, on_id: OnJobId<'_>) -> Result<JobInfo>;

    /// Deletes whatever has been stored for the job.
    async fn discard(self: Box<Self>);
}

/// A connection to a pool. The methods take ids and return plain values, so they do not assume access to the store.
///
/// Lists have only what the caller may see. Paths refer to the caller's machine. A method that changes a job
/// returns the job's status just after the change.
#[async_trait]
pub trait Client: UserOperations {
    // Jobs.

    /// Finds the plugin and builds the request, for a job that may name no file on this machine.
    async fn resolve_new_job(&self, job: NewJob) -> Result<(Resolved, Request)> {
        let (plugin, request) = job.into_request(None)?;
        Ok((self.resolve(&plugin).await?, request))
    }

    /// Checks a request for a new job. Its input files are uploaded either now, or when it is started.
    async fn prepare_job(&self, plugin: &Resolved, request: Request) -> Result<Box<dyn PreparedJob>>;

    /// Finds the id of the job that a user refers to. A name stands for the caller's newest job that has it, and comes before a
    /// prefix of an id. A whole id is returned without checking that the job exists.
    async fn resolve_job(&self, job: &JobRef) -> Result<JobId>;

    /// Returns a job's state and settings. This is much cheaper than [`status`](Self::status).
    async fn job(&self, job: JobId) -> Result<JobInfo>;

    /// Lists all jobs, the newest first.
    async fn jobs(&self) -> Result<Vec<JobInfo>>;

    /// Returns a job's progress, result and failures.
    async fn status(&self, job: JobId) -> Result<Status>;

    /// Returns the status of all jobs, the newest first. A job whose records are damaged is logged and left out.
    async fn statuses(&self) -> Result<Vec<Status>>;

    /// Waits until the job is no longer running. It keeps waiting through an outage.
    async fn wait(&self, job: JobId) -> Result<JobInfo>;

    /// Writes the output files of a finished job, and returns their paths. No file is replaced until all are
    /// downloaded, except in an output folder, which is written one file at a time and returned as one path.
    ///
    /// An output that `paths` does not list goes into `folder` under its own name, and never replaces a file.
    async fn download_outputs(&self, job: JobId, paths: &LocalPaths, folder: &Path) -> Result<Vec<PathBuf>>;

    /// Returns what the job's tasks have logged, in batches sorted by time. With `follow` it continues until the job
    /// ends. `task` selects the lines of the task, or of the open bag's item, that has this id.
    fn logs(&self, job: JobId, task: Option<String>, follow: bool) -> BoxStream<'static, Result<Vec<LogLine>>>;

    /// Lists a job's tasks, each before its children. A job that has ended has them only if it failed, is an open bag or
    /// was run with `--keep`.
    fn tasks(&self, job: JobId, query: TaskQuery) -> BoxStream<'static, Result<TaskInfo>>;

    /// Stops a job permanently.
    async fn cancel(&self, job: JobId) -> Result<Status>;

    /// Runs a job's failed tasks again. If the code that failed has been swapped out, its work is redone too, unless
    /// `options` say to keep it.
    async fn retry(&self, job: JobId, options: RetryOptions) -> Result<Status>;

    /// Runs again every task that a component took part in, and every task whose input changes as a result. `component`
    /// is its label in the job's status, or the start of its digest. It must have been swapped out.
    async fn redo(&self, job: JobId, component: &str) -> Result<Status>;

    /// Keeps workers from starting the job's tasks. Those that have started go on.
    async fn pause(&self, job: JobId) -> Result<Status>;

    /// Ends a pause.
    async fn resume(&self, job: JobId) -> Result<Status>;

    /// Replaces the component of one import, or else the job's plugin, for the tasks that have not started. If the
    /// replacement is incompatible, the job continues unchanged.
    async fn swap(&self, job: JobId, import: Option<&str>, replacement: &PluginRef) -> Result<Status>;

    /// Deletes a job and all its data. Refuses while a running job or a schedule needs it.
    async fn remove(&self, job: JobId) -> Result<()>;

    // Open bags.

    /// Adds a task for each item whose id is new. The items before an invalid one are added, and are skipped when the
    /// corrected file is added again.
    async fn add_items(&self, job: JobId, source: ItemSource) -> Result<Added>;

    /// Adds the items with the ids 1, 2, 3 and so on, to a bag that has no others. It continues where an interrupted
    /// call with the same items stopped.
    async fn add_numbered_items(&self, job: JobId, source: ItemSource) -> Result<()>;

    /// Returns the rows that exist now, in input order, each with its item.
    fn input_rows(&self, job: JobId) -> BoxStream<'static, Result<InputRow>>;

    /// Starts reading rows. With `follow` the reader continues until the bag is closed and finished.
    fn rows(&self, job: JobId, options: ReadOptions, follow: bool) -> Result<Box<dyn RowReader>>;

    /// Confirms that leased rows have been processed, so that nobody takes them again.
    async fn acknowledge(&self, job: JobId, rows: &[RowKey]) -> Result<()>;

    /// Declares that no more items will be added.
    async fn close(&self, job: JobId) -> Result<Status>;

    // Pipelines, schedules and notices.

    /// Checks the whole pipeline, and submits a job for each step that has changed since the last run of that name. A
    /// dry run only says which steps those are.
    async fn run_pipeline(&self, pipeline: NewPipeline, is_dry_run: bool) -> Result<PipelineRun>;

    /// Returns the status of a pipeline's latest run.
    async fn pipeline(&self, name: &str) -> Result<PipelineStatus>;

    /// Lists the pipelines, the most recently run first.
    async fn pipelines(&self) -> Result<Vec<PipelineStatus>>;

    /// Forgets a pipeline. Its jobs stay.
    async fn remove_pipeline(&self, name: &str) -> Result<()>;

    /// Stores a schedule that submits `request` at each of its times. Local input files are uploaded now.
    async fn add_schedule(&self, times: ScheduleTimes, plugin: &Resolved, request: Request) -> Result<ScheduleStatus>;

    /// Lists the schedules, sorted by name.
    async fn schedules(&self) -> Result<Vec<ScheduleStatus>>;

    /// Deletes a schedule. Its jobs stay.
    async fn remove_schedule(&self, name: &str) -> Result<()>;

    /// Returns the secret that signs the notices of the caller's jobs, after replacing it if that is asked for.
    async fn notice_secret(&self, should_renew: bool) -> Result<String>;

    // Plugins.

    /// Finds a component and inspects it. A file is not uploaded until a job uses it.
    async fn resolve(&self, plugin: &PluginRef) -> Result<Resolved>;

    /// Lists the registered plugins, sorted by name.
    async fn plugins(&self) -> Result<Vec<PluginVersions>>;

    /// Registers a component as the next version of `name`, which defaults to the name in its manifest, or else that of
    /// its file. Without `force`, it must be of the same kind as the current version.
    async fn push_file(&self, path: &Path, name: Option<&str>, force: bool) -> Result<PluginVersions>;

    /// Makes a name refer to the version that was in use before its current one. Fails if that is not `expected`.
    async fn roll_back(&self, name: &str, expected: Option<u32>) -> Result<PluginVersions>;

    /// Makes a name refer to any of its versions.
    async fn use_version(&self, name: &str, version: u32) -> Result<PluginVersions>;

    /// Deletes a name with all its versions. Jobs that use them are not affected. A bundled plugin loses the versions
    /// that were pushed.
    async fn remove_plugin(&self, name: &str) -> Result<()>;

    // Data sets.

    /// Stores a folder under a name, or a file together with those beside it that any plugin lists as companions.
    async fn put_data_set(&self, path: &Path, name: Option<&str>) -> Result<DataStatus>;

    /// Lists the data sets, sorted by name.
    async fn data_sets(&self) -> Result<Vec<DataStatus>>;

    /// Deletes a data set. Jobs that already use it are not affected.
    async fn remove_data_set(&self, name: &str) -> Result<()>;

    // The pool.

    /// Lists the live workers.
    async fn workers(&self) -> Result<Vec<WorkerStatus>>;

    /// Whether any live worker would take the job's tasks.
    async fn has_worker(&self, job: JobId) -> Result<bool>;

    /// Estimates how many slots the running jobs of `group` could use. `None` selects the jobs that have no group.
    async fn demand(&self, group: Option<&str>) -> Result<Demand>;

    /// Lists everything in the store and in the cache of compiled code, the largest first.
    async fn disk_usage(&self) -> Result<Vec<DiskUsage>>;

    /// Deletes orphaned data, and the jobs and compiled code that have been unused for `age`. Returns what was deleted,
    /// or in a dry run what would be.
    async fn collect_garbage(&self, age: Duration, is_dry_run: bool) -> Result<Vec<DiskUsage>>;

    /// Deletes the damaged records of plugins and data sets, and returns a description of each.
    async fn repair(&self) -> Result<Vec<String>>;

    /// Whether each request costs money, in which case callers should poll less often.
    fn is_billed(&self) -> bool;
}
