//! The outcome of a whole job that is done.

use super::outcome::{EarlierOutcome, is_reproducible};
use crate::content::BlobCopier;
use crate::{Code, Job, JobHandle, Result};

impl JobHandle {
    /// Returns the outcome of this job, which is done, with its blobs copied, unless `code` might give another.
    pub(super) async fn outcome_of_job(
        &self,
        job: &Job,
        code: &Code,
        copier: &BlobCopier,
    ) -> Result<Option<EarlierOutcome>> {
        let mut outcome = EarlierOutcome {
            results: Vec::from_iter(job.result.clone()),
            outputs: job.outputs.clone(),
            ..EarlierOutcome::default()
        };
        let (mut created, mut done) = (job.added, 0);
        for (_, stats) in self.current_pack_stats(job).await? {
            if !is_reproducible(&stats, code) {
                return Ok(None);
            }
            outcome.add_warnings_of(&stats);
            for (name, phase) in stats.phases {
                *outcome.descendants.entry(name).or_default() += phase.created;
                (created, done) = (created + phase.created, done + phase.done);
            }
        }
        // Stats that are damaged, or that a removal is deleting, may have been the only sign of other code.
        if done != created {
            return Ok(None);
        }
        let Some(deliverables) = self.deliverables(job).await? else { return Ok(None) };
        copier.copy(self.folder(), &deliverables).await?;
        Ok(Some(outcome))
    }
}
