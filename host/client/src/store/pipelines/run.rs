//! Submitting the steps of a pipeline that have to run.

use futures::future::join_all;
use taskbag_protocol::Pipeline;

use super::plan::PlannedStep;
use crate::error::{Context, Result};
use crate::files::in_place::InputMode;
use crate::pipelines::{NewPipeline, PipelineRun};
use crate::store::jobs::submit::Prepared;
use crate::store::store_client::StoreClient;

impl StoreClient {
    pub(crate) async fn start_pipeline(&self, mut new: NewPipeline, is_dry_run: bool) -> Result<PipelineRun> {
        new.name = self.new_private_name("a pipeline", &new.name)?.to_string();
        let name = new.name.clone();
        let steps = self.plan_pipeline(new).await?;
        let local_paths =
            steps.iter().map(|step| (step.record.name.clone(), step.request.files.local_paths.clone())).collect();
        let records = steps.iter().map(|step| step.record.clone()).collect();
        let pipeline = Pipeline { name, created: self.pool.env().now(), steps: records };
        if !is_dry_run {
            let prepared = self.store_inputs_of(steps).await?;
            // The record comes first, so that a run which follows an interrupted one keeps the jobs that were submitted.
            self.pool.put_pipeline(&pipeline).await?;
            for job in prepared {
                job.submit().await?;
            }
        }
        Ok(PipelineRun { status: self.status_of_pipeline(pipeline, is_dry_run).await?, local_paths })
    }

    /// Stores the inputs of every step that runs, or else of none.
    async fn store_inputs_of(&self, steps: Vec<PlannedStep>) -> Result<Vec<Prepared>> {
        let mut prepared = Vec::new();
        for PlannedStep { record, request } in steps.into_iter().filter(|step| step.record.runs) {
            match self.store_inputs(record.job, request, InputMode::Copied).await {
                Ok(job) => prepared.push(job),
                Err(error) => {
                    join_all(prepared.into_iter().map(Prepared::discard)).await;
                    return Err(error).with_context(|| format!("the step {}", record.name));
                }
            }
        }
        Ok(prepared)
    }
}
