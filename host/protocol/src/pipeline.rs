//! The record of a pipeline's latest run. Its steps are ordinary jobs, which need nothing from this record.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::format::layout::PIPELINES;
use crate::{Digest, Error, JobId, OwnedName, Pool, Result, Timestamp};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pipeline {
    pub name: String,
    pub created: Timestamp,
    /// Each comes after those that it needs.
    pub steps: Vec<PipelineStep>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PipelineStep {
    pub name: String,
    /// The label of its plugin.
    pub plugin: String,
    /// The names of the steps that it depends on.
    pub needs: Vec<String>,
    pub job: JobId,
    /// Whether this run submitted the job, as opposed to keeping that of an earlier run.
    pub runs: bool,
    /// Why it did or did not.
    pub reason: String,
    /// Covers the items that were submitted with the job.
    pub items: Option<Digest>,
}

impl Pool {
    /// Replaces the record of the last run with the same name.
    pub async fn put_pipeline(&self, pipeline: &Pipeline) -> Result<()> {
        self.rows(PIPELINES).put(&row_key(&pipeline.name)?, pipeline).await
    }

    pub async fn pipeline(&self, name: &str) -> Result<Pipeline> {
        self.rows(PIPELINES).get(&row_key(name)?).await?.ok_or_else(|| unknown_pipeline(name))
    }

    /// All readable pipelines, the most recently run first.
    pub async fn pipelines(&self) -> Result<Vec<Pipeline>> {
        let mut pipelines: Vec<Pipeline> = self.rows(PIPELINES).readable_values("").await?;
        pipelines.sort_by_key(|pipeline| Reverse(pipeline.created));
        Ok(pipelines)
    }

    /// Deletes the record, even a damaged one. The jobs stay.
    pub async fn remove_pipeline(&self, name: &str) -> Result<()> {
        let key = row_key(name)?;
        self.store().table.get(PIPELINES, &key).await?.ok_or_else(|| unknown_pipeline(name))?;
        self.rows(PIPELINES).delete(&key, None).await
    }
}

fn row_key(name: &str) -> Result<String> {
    Ok(OwnedName::parse("a pipeline", name)?.key())
}

pub fn unknown_pipeline(name: &str) -> Error {
    Error::Unknown(format!("this store has no pipeline {name}: `taskbag pipeline list` shows them"))
}
