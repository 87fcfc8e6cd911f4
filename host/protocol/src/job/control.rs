//! Closing, swapping, pausing, cancelling, failing and removing a job.

use super::handle::JobHandle;
use super::record::{Job, State};
use super::spec::Code;
use crate::{Error, Result};

impl JobHandle {
    /// Closes an open bag: no more items can be added, and the job ends when its tasks have.
    pub async fn close(&self) -> Result<Job> {
        self.close_if(Job::check_open_to_users).await
    }

    pub(crate) async fn close_if(&self, check: impl Fn(&Job) -> Result<()>) -> Result<Job> {
        let now = self.pool().env().now();
        let close = |job: &mut Job| {
            if !job.spec.is_open_bag {
                return Err(Error::Invalid(format!("job {} is not an open bag, so it ends by itself", job.id)));
            }
            check(job)?;
            let was_open = !job.closed;
            job.closed = true;
            if job.state == State::Running && job.is_idle() {
                job.end(State::Done, now);
            }
            Ok(was_open)
        };
        self.update_job_with_folders(close).await
    }

    /// Changes the code from `from` to `to` for the tasks that have not started. Fails if another swap came first.
    pub async fn swap(&self, from: &Code, to: &Code) -> Result<Job> {
        let swap = |job: &mut Job| match job.state {
            State::Cancelled => Err(job.too_late("swap its code")),
            State::Done if job.is_final() => Err(job.too_late("swap its code")),
            _ if job.code == *to => Ok(false),
            _ if job.code != *from => Err(Error::Invalid(format!("job {} was swapped just now: try again", job.id))),
            _ => {
                job.code = to.clone();
                job.replaced.retain(|component| !from.includes(component));
                job.replaced.extend(from.components().filter(|component| !to.includes(component)).cloned());
                job.discarded.retain(|component| !to.includes(component));
                Ok(true)
            }
        };
        self.update_job(swap).await
    }

    /// Keeps workers from starting the job's tasks. Those that have started go on.
    pub async fn pause(&self) -> Result<Job> {
        let pause = |job: &mut Job| {
            if job.state != State::Running {
                return Err(job.too_late("pause it"));
            }
            Ok(!std::mem::replace(&mut job.paused, true))
        };
        self.update_job(pause).await
    }

    /// Ends a pause. It is no error if the job is done, because its last tasks may have finished during the pause.
    pub async fn resume(&self) -> Result<Job> {
        let resume = |job: &mut Job| match job.state {
            State::Running | State::Done => Ok(std::mem::take(&mut job.paused)),
            State::Failed => {
                Err(Error::Invalid(format!("job {} has failed: `taskbag retry {0}` continues it", job.id)))
            }
            State::Cancelled | State::Removed => Err(job.too_late("resume it")),
        };
        self.update_job(resume).await
    }

    /// Stops the job permanently, and cleans it up.
    pub async fn cancel(&self) -> Result<Job> {
        let job = self.job().await?;
        if job.state != State::Done {
            self.list_for_clean_up(&job).await;
        }
        let now = self.pool().env().now();
        let cancel = |job: &mut Job| match job.state {
            State::Cancelled => Ok(false),
            State::Done => Err(job.too_late("cancel it")),
            _ => {
                job.end(State::Cancelled, now);
                job.generation += 1;
                Ok(true)
            }
        };
        let cancelled = self.update_job(cancel).await;
        self.clean_up_and_unlist().await?;
        cancelled
    }

    /// Fails a running job for a cause other than a task's failure, such as a damaged record. Its messages stay queued.
    pub async fn fail(&self, error: &str) -> Result<Job> {
        self.fail_if(error, |_| true).await
    }

    pub(crate) async fn fail_if(&self, error: &str, condition: impl Fn(&Job) -> bool) -> Result<Job> {
        // To a process that has not yet noticed an upgrade, every rewritten row looks damaged.
        self.pool().check_format().await?;
        let now = self.pool().env().now();
        let fail = |job: &mut Job| {
            let should_fail = job.state == State::Running && condition(job);
            job.end(State::Failed, now);
            job.error = Some(error.into());
            Ok(should_fail)
        };
        self.update_job(fail).await
    }

    /// Deletes the job and all its data, even while workers and clients use it. Refuses while another job or a schedule
    /// needs it.
    pub async fn remove(&self) -> Result<()> {
        match self.remove_unless_needed().await {
            // A damaged record cannot become a tombstone. A job with no record counts as removed too.
            Err(Error::Damaged(_)) => {
                self.pool().check_format().await?;
                self.job_rows().delete(&self.id().to_string(), None).await?;
                self.clean_up_and_unlist().await
            }
            outcome => outcome,
        }
    }

    /// Removes the job if it exists and meets `condition`. Returns whether it did.
    pub(crate) async fn remove_if(&self, condition: impl Fn(&Job) -> bool) -> Result<bool> {
        let Some(job) = self.find_job().await?.filter(&condition) else { return Ok(false) };
        if let Some(schedule) = &job.spec.schedule {
            // Otherwise a worker would take the job for one that has yet to be submitted.
            self.pool().mark_submitted(schedule, job.id).await?;
        }
        self.list_for_clean_up(&job).await;
        let now = self.pool().env().now();
        let make_tombstone = |job: &mut Job| {
            if !condition(job) {
                return Ok(false);
            }
            job.end(State::Removed, now);
            job.generation += 1;
            // The tombstone must fit in its row without a blob, because the job's blobs are deleted before it is.
            job.spec = Default::default();
            job.error = None;
            job.result = None;
            job.outputs.clear();
            job.outstanding.clear();
            job.unsent.clear();
            job.code.with.clear();
            job.replaced.clear();
            job.discarded.clear();
            job.redo_after.clear();
            Ok(true)
        };
        match self.update_job(make_tombstone).await {
            Ok(job) if job.state != State::Removed => Ok(false),
            Ok(_) | Err(Error::Unknown(_)) => {
                self.clean_up_and_unlist().await?;
                // The tombstone does not list the inputs. If this process dies first, `gc` collects them.
                self.pool().delete_temporary_inputs(&job).await.map(|()| true)
            }
            Err(error) => Err(error),
        }
    }

    /// Writes an active-job entry, so that workers clean up if this process dies first. A failure is ignored: a full
    /// disk refuses the write, and garbage collection then does the clean-up.
    async fn list_for_clean_up(&self, job: &Job) {
        self.write_active_entry(job, job.generation + 1).await.ok();
    }
}
