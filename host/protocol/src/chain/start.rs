//! Starting a job that waits for other jobs or for a time. Any process may do so, with one conditional write.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::command::check_not_empty;
use crate::job::Batch;
use crate::{Error, Job, JobHandle, Result, Spec, State};

impl JobHandle {
    /// Starts a waiting job if nothing holds it back any more, or fails it if it can never start. Returns its record.
    pub async fn start_if_ready(&self, job: Job) -> Result<Job> {
        if !job.is_waiting || job.state != State::Running {
            return Ok(job);
        }
        let started = match self.spec_if_ready(&job).await {
            Ok(Some(spec)) => self.start(&job, spec).await,
            Ok(None) => return Ok(job),
            Err(error) => Err(error),
        };
        match started {
            Err(Error::Invalid(why) | Error::Damaged(why)) => {
                self.fail_if(&why, |current| is_still_waiting(current, &job)).await
            }
            started => started,
        }
    }

    /// Returns the job's specification with all its inputs, or `None` if it has to go on waiting.
    async fn spec_if_ready(&self, job: &Job) -> Result<Option<Spec>> {
        let pool = self.pool();
        let mut sources = BTreeMap::new();
        for id in job.spec.prerequisites() {
            sources.insert(id, pool.source(id).await?);
        }
        let is_ready = sources.values().all(|source| source.state == State::Done)
            && job.spec.not_before.is_none_or(|time| time <= pool.env().now());
        // Checking a bag that is done reads all its stats, which is too much for every poll.
        for source in sources.values().filter(|source| is_ready || source.state != State::Done) {
            pool.check_not_failed(source).await?;
        }
        if !is_ready {
            return Ok(None);
        }
        let mut spec = Spec::clone(&job.spec);
        for chained in &job.spec.chained {
            pool.read_output(&mut spec, chained, &sources[&chained.source])?;
        }
        Ok(Some(spec))
    }

    async fn start(&self, waiting: &Job, spec: Spec) -> Result<Job> {
        let mut files = None;
        if spec.runs_command && !waiting.closed {
            let tasks = self.file_tasks(&spec).await?;
            check_not_empty(&tasks)?;
            let count = tasks.len() as u64;
            files =
                Some((self.store_new_batch(&Batch::default(), tasks, self.pool().live_slots().await?).await?, count));
        }
        let (spec, now) = (Arc::new(spec), self.pool().env().now());
        let start = |job: &mut Job| {
            if !is_still_waiting(job, waiting) {
                return Ok(false);
            }
            job.is_waiting = false;
            job.spec = spec.clone();
            if let Some((batch, count)) = files {
                job.accept(batch, count);
                job.closed = true;
            }
            if job.closed && job.is_idle() {
                job.end(State::Done, now);
            }
            Ok(true)
        };
        let started = self.update_job(start).await;
        // The job may have been removed before the batch was stored.
        if started.is_err() {
            self.clean_up_if_removed().await?;
        }
        let job = started?;
        if files.is_some_and(|(batch, _)| job.latest_batch == Some(batch)) {
            self.send_unsent(&job).await?;
        }
        Ok(job)
    }
}

fn is_still_waiting(current: &Job, earlier: &Job) -> bool {
    current.is_waiting && current.state == State::Running && current.generation == earlier.generation
}
