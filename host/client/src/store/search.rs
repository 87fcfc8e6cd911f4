//! Searching a long list of jobs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use taskbag_protocol::{Job, JobId, JobIndex, State, Timestamp, UserName};

use super::store_client::StoreClient;
use crate::error::Result;

const PARALLEL_READS: usize = 8;

/// What a search needs to know of a job.
pub struct JobSummary {
    id: JobId,
    owner: UserName,
    state: State,
    created: Timestamp,
    /// Its id and the names of it, its plugin and its files, in lower case and each on a line.
    names: String,
}

/// Selects a page of jobs, the newest first.
#[derive(Debug)]
pub struct JobQuery {
    /// Words that must each occur in a job's id, or in the name of the job, its plugin or one of its files.
    pub search: String,
    pub state: Option<State>,
    pub owner: Option<UserName>,
    /// Puts the running jobs before the others.
    pub running_first: bool,
    pub offset: usize,
    pub limit: usize,
}

/// The names of a job's files and folders, by option.
pub struct JobFileNames {
    /// `data:NAME`, `job:JOB/OPTION`, or the name of a file that came from the submitter's disk.
    pub inputs: BTreeMap<String, String>,
    pub outputs: BTreeMap<String, String>,
}

impl JobFileNames {
    pub fn of(job: &Job) -> Self {
        let options: Value = serde_json::from_str(&job.spec.options).unwrap_or_default();
        let given = |option: &String| Some((option.clone(), options[option].as_str()?.to_owned()));
        let inputs = job.spec.inputs.iter().filter_map(|input| given(&input.key.option));
        Self {
            inputs: inputs.chain(job.spec.stored_inputs()).collect(),
            outputs: job.spec.outputs.iter().filter_map(|output| given(&output.key.option)).collect(),
        }
    }
}

impl JobSummary {
    pub fn of(job: &Job) -> Self {
        let JobFileNames { inputs, outputs } = JobFileNames::of(job);
        let mut names = vec![job.id.to_string(), job.code.plugin.label.clone()];
        names.extend(job.spec.name.clone().into_iter().chain(inputs.into_values()).chain(outputs.into_values()));
        let (id, owner, names) = (job.id, job.spec.owner.clone(), names.join("\n").to_lowercase());
        Self { id, owner, state: job.state, created: job.created, names }
    }
}

impl StoreClient {
    /// `index` must only ever be used with this store.
    pub async fn search_jobs(&self, index: &JobIndex<JobSummary>, query: &JobQuery) -> Result<Vec<Job>> {
        let search = query.search.to_lowercase();
        let words: Vec<_> = search.split_whitespace().collect();
        let mut found = index.summaries(&self.pool).await?;
        found.retain(|job| {
            self.caller.sees_job(job.id, &job.owner)
                && query.state.is_none_or(|state| job.state == state)
                && query.owner.as_ref().is_none_or(|owner| job.owner == *owner)
                && words.iter().all(|word| job.names.contains(word))
        });
        found.sort_unstable_by_key(|job| {
            (query.running_first && job.state != State::Running, Reverse(job.created), job.id)
        });
        let page: Vec<_> = found.iter().skip(query.offset).take(query.limit).map(|job| job.id).collect();
        // A job may have been removed since the scan.
        let read = |id| async move { self.pool.skip_damaged(self.pool.job_handle(id).find_job().await) };
        let jobs: Vec<_> = stream::iter(page).map(read).buffered(PARALLEL_READS).try_collect().await?;
        Ok(jobs.into_iter().flatten().flatten().filter(|job| job.state != State::Removed).collect())
    }
}
