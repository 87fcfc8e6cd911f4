//! Finishing a job when its last batch is complete.

use std::collections::BTreeSet;

use super::handle::JobHandle;
use super::record::{Job, State};
use super::spec::Output;
use crate::format::layout::key;
use crate::{Content, PackId, Result, Timestamp};

impl JobHandle {
    /// Records that every task of `batch` has an outcome. If the job is closed and this was its last batch, the job
    /// ends.
    pub(crate) async fn complete_batch(&self, batch: PackId) -> Result<()> {
        // A failed job records the completion too, because it would not be reported again after a retry.
        let is_outstanding =
            |job: &Job| matches!(job.state, State::Running | State::Failed) && job.outstanding.contains(&batch);
        let job = self.job().await?;
        if !is_outstanding(&job) {
            return Ok(());
        }
        let result = if job.spec.is_open_bag { None } else { self.last_result(batch).await? };
        let outputs = if job.spec.is_open_bag { Vec::new() } else { self.gather_outputs(job.round).await? };
        let outputs = self.store_listings(outputs).await?;
        let now = self.pool().env().now();
        let mut has_requested_redo = false;
        let complete = |job: &mut Job| {
            let was_outstanding = is_outstanding(job);
            job.outstanding.retain(|other| *other != batch);
            if job.redo_after == [batch] {
                job.request_redo_of_items();
                has_requested_redo = true;
            }
            job.redo_after.retain(|other| *other != batch);
            if job.closed && job.is_idle() {
                job.finish(result.clone(), outputs.clone(), now);
            }
            Ok(was_outstanding)
        };
        let mut job = self.update_job_with_folders(complete).await?;
        job.unsent.retain(|unsent| has_requested_redo && unsent.is_redo());
        self.send_unsent(&job).await
    }

    async fn gather_outputs(&self, round: u32) -> Result<Vec<Output>> {
        let rows = self.work_rows().scan::<Vec<Output>>(&key::outputs(round)).await?;
        let mut outputs: Vec<_> = rows.into_iter().flat_map(|(_, outputs)| outputs).collect();
        outputs.sort_by(|one, other| one.target.cmp(&other.target));
        Ok(outputs)
    }
}

impl Job {
    /// Ends the job as done, or as failed if two tasks set the same output.
    pub(crate) fn finish(&mut self, result: Option<Content>, outputs: Result<Vec<Output>, String>, now: Timestamp) {
        let outputs = match outputs {
            Ok(outputs) => outputs,
            Err(fault) => {
                self.error = Some(fault);
                return self.end(State::Failed, now);
            }
        };
        let mut targets = BTreeSet::new();
        if let Some(Output { target, .. }) = outputs.iter().find(|output| !targets.insert(&output.target)) {
            self.error = Some(format!("two tasks set {target}: the plugin must leave each output to one task"));
            return self.end(State::Failed, now);
        }
        self.result = result;
        self.outputs = outputs;
        self.error = None;
        self.end(State::Done, now);
    }
}
