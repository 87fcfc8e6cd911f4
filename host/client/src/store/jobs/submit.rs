//! Turning a request into a running job.

use async_trait::async_trait;
use futures::future::{join_all, try_join_all};
use taskbag_protocol::{Digest, Error, Input, Item, Job, JobHandle, JobId, Spec, WorkerId, record};

use super::checked_request::CheckedRequest;
use super::job_files::JobFiles;
use super::sources::PlannedJobs;
use crate::client::{OnJobId, PreparedJob};
use crate::error::{Result, fail, invalid_input};
use crate::files::in_place::InputMode;
use crate::files::local_paths::LocalPaths;
use crate::store::store_client::StoreClient;
use crate::types::job::JobInfo;
use crate::types::plugin::Resolved;
use crate::types::request::Request;

/// A job that has passed every check and whose inputs are stored, ready to [`submit`](Self::submit).
pub struct Prepared {
    pub handle: JobHandle,
    pub spec: Spec,
    pub code: taskbag_protocol::Code,
    local_paths: LocalPaths,
    /// The folders of the data sets that are pinned for the job.
    pinned: Vec<String>,
    /// Empty unless the job is a bag that starts with all its items.
    items: Vec<Item>,
    meter: taskbag_storage::Meter,
}

impl StoreClient {
    /// Checks the request and stores the job's inputs, without starting it.
    pub async fn prepare(&self, plugin: &Resolved, request: Request) -> Result<Prepared> {
        let checked = self.check_request(plugin, request, &PlannedJobs::new()).await?;
        self.store_request(checked, InputMode::Copied).await
    }

    /// Like [`prepare`](Self::prepare), for a job that this process will run at once. If it is safe, large input files
    /// are read in place.
    pub async fn prepare_to_run_here(&self, plugin: &Resolved, request: Request) -> Result<Prepared> {
        let checked = self.check_request(plugin, request, &PlannedJobs::new()).await?;
        let is_in_place = self.reads_in_place && !needs_copies(&checked.spec) && !self.has_general_worker().await?;
        self.store_request(checked, if is_in_place { InputMode::InPlace } else { InputMode::Copied }).await
    }

    /// Like [`prepare`](Self::prepare), for a job that will not be submitted, in a view of the store that is
    /// [`with_in_place_inputs`](crate::with_in_place_inputs). The jobs that it reads from must be done.
    pub async fn prepare_sample(&self, plugin: &Resolved, request: Request) -> Result<Prepared> {
        let mut checked = self.check_request(plugin, request, &PlannedJobs::new()).await?;
        self.pool.read_chained_inputs(&mut checked.spec).await?;
        self.store_request(checked, InputMode::InPlace).await
    }

    /// Whether a live worker takes any job. It may not see this process's files, as in a container.
    async fn has_general_worker(&self) -> Result<bool> {
        Ok(self.pool.workers().await?.iter().any(|worker| worker.only_jobs.is_empty()))
    }

    async fn store_request(&self, checked: CheckedRequest, mode: InputMode) -> Result<Prepared> {
        let id = self.pool.handle_for(&checked.spec).await?.id();
        self.store_inputs(id, checked, mode).await
    }

    /// Stores the inputs of the job that is to have this id.
    pub(crate) async fn store_inputs(
        &self,
        id: JobId,
        CheckedRequest { spec, code, files, items }: CheckedRequest,
        mode: InputMode,
    ) -> Result<Prepared> {
        let (pool, meter) = self.pool.metered();
        let local_paths = files.local_paths.clone();
        let mut prepared =
            Prepared { handle: pool.job_handle(id), spec, code, local_paths, pinned: Vec::new(), items, meter };
        match prepared.store_files(&files, mode).await {
            Ok(()) => Ok(prepared),
            Err(error) => {
                prepared.discard().await;
                Err(error)
            }
        }
    }
}

#[async_trait]
impl PreparedJob for Prepared {
    fn local_paths(&self) -> &LocalPaths {
        &self.local_paths
    }

    fn fingerprint(&self) -> Digest {
        let mut spec = self.spec.clone();
        // The folder is the job's own, and the content names the bytes.
        spec.inputs.iter_mut().for_each(|input| input.folder.clear());
        // A delay gives another time whenever it is read.
        spec.not_before = None;
        Digest::of(&record::encode(&(spec, &self.code)))
    }

    async fn start(self: Box<Self>, on_id: OnJobId<'_>) -> Result<JobInfo> {
        on_id(self.handle.id());
        Ok(JobInfo::from(&self.submit().await?))
    }

    async fn discard(self: Box<Self>) {
        Prepared::discard(*self).await;
    }
}

impl Prepared {
    /// If an earlier submission had the same key, returns its job instead.
    pub async fn submit(mut self) -> Result<Job> {
        if let Some(outcome) = self.check_before_submitting().await.transpose() {
            self.discard().await;
            return outcome;
        }
        // After a failure the job's record may still appear, so the pins stay until they expire.
        let (spec, code) = (self.spec.clone(), self.code.clone());
        let job = match self.items.is_empty() {
            true => self.handle.submit(spec, code).await?,
            false => self.handle.submit_closed_bag(spec, code, std::mem::take(&mut self.items)).await?,
        };
        // The job is accepted, so nothing from here on is a reason to report failure.
        self.unpin().await;
        self.handle.record_usage(WorkerId(self.handle.pool().env().random()), self.meter.usage()).await.ok();
        Ok(job)
    }

    /// Deletes what was stored for a job that will not be submitted. `gc` collects whatever this leaves.
    pub async fn discard(self) {
        self.unpin().await;
        // Another submission with the same key may be storing its inputs in the same folder.
        if self.spec.key.is_none() || matches!(self.handle.find_job().await, Ok(Some(_))) {
            self.handle.clean_up_and_unlist().await.ok();
        }
    }

    /// Returns the job of an earlier submission with the same key, or else checks that the inputs are still stored.
    async fn check_before_submitting(&self) -> Result<Option<Job>> {
        if let Some(earlier) = self.handle.find_submitted(&self.spec, &self.code).await? {
            return Ok(Some(earlier));
        }
        try_join_all(self.spec.inputs.iter().map(|input| self.check_still_stored(input))).await?;
        Ok(None)
    }

    async fn store_files(&mut self, files: &JobFiles, mode: InputMode) -> Result<()> {
        let Self { handle, spec, pinned, .. } = self;
        files.pin_data_sets(handle, spec, pinned).await?;
        files.upload(handle.folder(), spec, mode).await?;
        check_has_files(handle, spec).await
    }

    async fn unpin(&self) {
        join_all(self.pinned.iter().map(|folder| self.handle.unpin_data(folder))).await;
    }

    /// `gc` deletes the inputs of a submission that has made no progress for a long time, such as one that waits on a
    /// pipe.
    async fn check_still_stored(&self, input: &Input) -> Result<()> {
        match self.handle.pool().folder(&input.folder).reader(input.content.clone()).read(0, 1).await {
            Err(Error::Damaged(why)) => {
                fail!("{} left the store during the submission ({why}): submit the job again", input.key)
            }
            read => Ok(read.map(drop)?),
        }
    }
}

/// Whether the job is compared with others by its inputs' hashes, or is meant to read its inputs later.
fn needs_copies(spec: &Spec) -> bool {
    spec.reuse || spec.key.is_some() || spec.keep || spec.not_before.is_some() || !spec.sources().is_empty()
}

/// Refuses a WASI command whose folder is known and has nothing for it.
pub(crate) async fn check_has_files(handle: &JobHandle, spec: &Spec) -> Result<()> {
    if !spec.runs_command || spec.inputs.is_empty() {
        return Ok(());
    }
    match handle.check_has_files(spec).await {
        Err(Error::Invalid(why)) => invalid_input!("{why}"),
        checked => Ok(checked?),
    }
}
