//! Finding the jobs that a new job depends on.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value};
use taskbag_protocol::{Access, ChainedInput, JOB_SCHEME, JobId, Spec};
use taskbag_sandbox::OptionSpec;

use super::job_files::check_kind;
use crate::error::{Context, Result};
use crate::store::store_client::StoreClient;
use crate::types::names::JobRef;
use crate::usage_error;

/// The jobs of a pipeline's earlier steps, which are not in the store yet.
pub(crate) type PlannedJobs = BTreeMap<JobId, Arc<Spec>>;

impl StoreClient {
    /// Every reference from a new job to another one is resolved here.
    pub(super) async fn source_job(&self, job: &JobRef, planned: &PlannedJobs) -> Result<(JobId, Arc<Spec>)> {
        let id = self.find_job_id(job).await?;
        match planned.get(&id) {
            Some(spec) => Ok((id, spec.clone())),
            None => Ok((id, self.authorized_job(&self.pool.job_handle(id), Access::Read).await?.spec)),
        }
    }

    /// Resolves `JOB/OPTION`, given as `option`, and makes the name of that output the option's value.
    pub(super) async fn chained_input(
        &self,
        option: &OptionSpec,
        reference: &str,
        options: &mut Map<String, Value>,
        planned: &PlannedJobs,
    ) -> Result<ChainedInput> {
        let name = &option.name;
        let Some((job, output)) = reference.split_once('/') else {
            usage_error!("--{name} must name one output of a job, as in {JOB_SCHEME}{reference}/out");
        };
        let (source, spec) =
            self.source_job(&JobRef(job.into()), planned).await.with_context(|| format!("--{name}"))?;
        let outputs: Vec<_> = spec.outputs.iter().filter(|file| file.key.companion.is_none()).collect();
        let title = spec.name.as_deref().unwrap_or(job);
        let Some(file) = outputs.iter().find(|file| file.key.option == output) else {
            let known: Vec<_> = outputs.iter().map(|file| file.key.option.as_str()).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            usage_error!("--{name} names the output {output:?} of {title}, but that has {known}");
        };
        check_kind(option, file.is_folder, &format!("the output {output} of {title}"))?;
        options.insert(name.clone(), file.name.clone().into());
        Ok(ChainedInput { option: name.clone(), source, output: output.into() })
    }

    pub(super) async fn source_bag(&self, job: &JobRef, planned: &PlannedJobs) -> Result<JobId> {
        let (id, spec) = self.source_job(job, planned).await?;
        if !spec.is_open_bag {
            let title = spec.name.as_ref().unwrap_or(&job.0);
            usage_error!("{title} is not a bag, so it has no results to take as items");
        }
        Ok(id)
    }
}
