//! Listing and searching the jobs.

use std::collections::HashMap;

use axum::Json;
use axum::extract::Query;
use serde::Deserialize;
use taskbag_client::JobQuery;
use taskbag_protocol::UserName;
use utoipa::IntoParams;

use super::detail::JobDetail;
use crate::error::{Error, Result};
use crate::state::Shared;

const DEFAULT_JOBS_LISTED: usize = 100;
const MAX_SEARCH_BYTES: usize = 1000;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// Words that must each occur in the job's id, or in the name of the job, its plugin or one of its files. Case is
    /// ignored.
    #[serde(default)]
    search: String,
    #[param(inline)]
    state: Option<taskbag_protocol::State>,
    #[param(value_type = Option<String>)]
    owner: Option<UserName>,
    /// Put the running jobs before the others.
    #[serde(default)]
    running_first: bool,
    #[serde(default)]
    offset: usize,
    /// 100 if left out.
    limit: Option<usize>,
}

/// List or search the jobs
#[utoipa::path(
    get, path = "/jobs", operation_id = "listJobs", params(ListQuery),
    responses((status = OK, description = "The jobs, the newest first", body = Vec<JobDetail>))
)]
pub async fn search(Shared(server): Shared, Query(query): Query<ListQuery>) -> Result<Json<Vec<JobDetail>>> {
    let ListQuery { search, state, owner, running_first, offset, limit } = query;
    if search.len() > MAX_SEARCH_BYTES {
        return Err(Error::bad_request(format!("a search may have {MAX_SEARCH_BYTES} bytes")));
    }
    let query = JobQuery { search, state, owner, running_first, offset, limit: limit.unwrap_or(DEFAULT_JOBS_LISTED) };
    let jobs = server.client.search_jobs(&server.job_index, &query).await?;
    let statuses = server.client.statuses_of(jobs.clone()).await?;
    let by_id: HashMap<_, _> = jobs.iter().map(|job| (job.id, job)).collect();
    statuses.into_iter().map(|status| JobDetail::new(by_id[&status.job], status)).collect::<Result<_>>().map(Json)
}
