//! Submissions that can be repeated. All those with one key use one job id, so only the first creates the record.

use super::handle::JobHandle;
use super::record::{Job, KeyedSubmission, State};
use super::spec::{Code, Spec};
use crate::format::IndexRow;
use crate::format::layout::SUBMISSION_KEYS;
use crate::{Digest, Error, Pool, Result, record};

impl KeyedSubmission {
    pub(super) fn of(spec: &Spec, code: &Code) -> Option<Self> {
        // A new version may be pushed between two attempts, so only the plugin's name counts.
        let plugin = code.plugin.label.split('@').next();
        let inputs: Vec<_> = spec.inputs.iter().map(|input| (&input.key, &input.content)).collect();
        let request = (plugin, &spec.options, inputs, &spec.chained, spec.sources(), spec.seed, spec.is_open_bag);
        Some(Self { row: key_row(spec)?, request: Digest::of(&record::encode(&request)) })
    }
}

fn key_row(spec: &Spec) -> Option<String> {
    Some(Digest::of(&record::encode(&(&spec.owner, spec.key.as_ref()?))).to_string())
}

impl Pool {
    /// A handle for submitting `spec`. Its id is new, unless an earlier submission had the same key.
    pub async fn handle_for(&self, spec: &Spec) -> Result<JobHandle> {
        let new = self.new_job_handle();
        let Some(key) = key_row(spec) else { return Ok(new) };
        let own = IndexRow { job: new.id(), at: self.env().now() };
        loop {
            let row = self.rows(SUBMISSION_KEYS).update(&key, |row| Ok(row.is_none().then_some(own))).await?;
            let handle = self.job_handle(row.unwrap_or(own).job);
            match handle.find_job().await? {
                Some(job) if job.state == State::Removed => handle.clean_up().await?,
                _ => return Ok(handle),
            }
        }
    }
}

impl JobHandle {
    /// Returns the job if an earlier submission with the same key created it. Fails if that asked for something else.
    pub async fn find_submitted(&self, spec: &Spec, code: &Code) -> Result<Option<Job>> {
        let Some(keyed) = KeyedSubmission::of(spec, code) else { return Ok(None) };
        let job = self.find_job().await?.filter(|job| job.state != State::Removed);
        job.map(|job| job.check_same_submission(Some(&keyed)).map(|()| job)).transpose()
    }

    /// Frees the key of a removed job.
    pub(crate) async fn delete_key_row(&self, job: &Job) -> Result<()> {
        let Some(KeyedSubmission { row: key, .. }) = &job.keyed else { return Ok(()) };
        let rows = self.pool().rows(SUBMISSION_KEYS);
        match self.pool().skip_damaged(rows.get_with_etag::<IndexRow>(key).await)? {
            Some(Some((row, etag))) if row.job == job.id => rows.delete(key, Some(&etag)).await,
            Some(_) => Ok(()),
            None => rows.delete(key, None).await,
        }
    }
}

impl Job {
    pub(super) fn check_same_submission(&self, keyed: Option<&KeyedSubmission>) -> Result<()> {
        if self.keyed.as_ref() == keyed {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "the key belongs to {}, which has another plugin, other options or other input: choose a new key",
            self.title()
        )))
    }
}
