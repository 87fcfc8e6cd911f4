//! Computing a pipeline's status from those of its steps' jobs.

use futures::{StreamExt, TryStreamExt, stream};
use taskbag_protocol::{Pipeline, PipelineStep, State};

use crate::error::Result;
use crate::pipelines::{PipelineStatus, StepState, StepStatus};
use crate::store::store_client::StoreClient;
use crate::types::status::TaskCounts;
use crate::types::time::rfc3339;

const PARALLEL_STEPS: usize = 8;

impl StoreClient {
    /// In a dry run, the steps that run have no jobs.
    pub(crate) async fn status_of_pipeline(&self, pipeline: Pipeline, is_dry_run: bool) -> Result<PipelineStatus> {
        let steps = stream::iter(pipeline.steps).map(|step| self.status_of_step(step, is_dry_run));
        let steps = steps.buffered(PARALLEL_STEPS).try_collect().await?;
        Ok(PipelineStatus::new(pipeline.name, rfc3339(pipeline.created), steps))
    }

    async fn status_of_step(&self, step: PipelineStep, is_dry_run: bool) -> Result<StepStatus> {
        let PipelineStep { name, plugin, needs, job, runs, reason, .. } = step;
        let job = Some(job).filter(|_| !(is_dry_run && runs));
        let (state, tasks) = (StepState::Waiting, TaskCounts::default());
        let step = StepStatus { name, plugin, needs, job, state, runs, reason, tasks, reused: 0, error: None };
        let Some(job) = job else { return Ok(step) };
        let job = self.pool.skip_damaged(self.pool.job_handle(job).find_job().await)?.flatten();
        let Some(job) = job.filter(|job| job.state != State::Removed) else {
            return Ok(StepStatus { state: StepState::Removed, ..step });
        };
        let status = self.status_of(&job).await?;
        let state = match job.state {
            State::Running if job.is_waiting => StepState::Waiting,
            State::Running => StepState::Running,
            State::Done if status.tasks.failed == 0 => StepState::Done,
            State::Done | State::Failed => StepState::Failed,
            State::Cancelled | State::Removed => StepState::Cancelled,
        };
        let error = status.error.or_else(|| status.failures.into_iter().next().map(|failure| failure.error));
        let reused = if runs { status.reused } else { status.tasks.done };
        Ok(StepStatus { state, tasks: status.tasks, reused, error, ..step })
    }
}
