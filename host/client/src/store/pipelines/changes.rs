//! Deciding whether a step can keep the job that it had in the pipeline's last run.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use taskbag_protocol::{Content, Error, FileKey, Job, JobId, Spec, State};

use super::discarded_blobs::discarding_folder;
use crate::error::Result;
use crate::files::in_place::InputMode;
use crate::store::jobs::checked_request::CheckedRequest;
use crate::store::store_client::StoreClient;

impl StoreClient {
    /// Returns why `earlier` cannot stand for `new`, or `None` if it can. `step_names` has the steps before this one.
    pub(super) async fn find_change(
        &self,
        new: &CheckedRequest,
        earlier: &Job,
        step_names: &BTreeMap<JobId, String>,
    ) -> Result<Option<String>> {
        if matches!(earlier.state, State::Failed | State::Cancelled) {
            return Ok(Some(format!("its last job ended as {}", earlier.state)));
        }
        if new.code.digests() != earlier.code.digests() || !earlier.replaced.is_empty() {
            return Ok(Some("its code changed".into()));
        }
        let change = changed_source(&new.spec, earlier, step_names).or_else(|| changed_setting(&new.spec, earlier));
        if change.is_some() {
            return Ok(change);
        }
        if let Some(key) = self.changed_input(new, earlier).await? {
            return Ok(Some(format!("{key} changed")));
        }
        if earlier.state == State::Running {
            return Ok(None);
        }
        let handle = self.pool.job_handle(earlier.id);
        if handle.item_failure(earlier).await?.is_some() {
            return Ok(Some("items of its last job failed".into()));
        }
        let used_outside = handle.pack_stats().await?.iter().any(|(_, stats)| stats.used_outside);
        Ok(used_outside.then(|| "it uses the network, a secret or the real time".into()))
    }

    /// Blobs are named by their hashes, and the same file is always cut in the same places. So equal files have equal
    /// content.
    async fn changed_input(&self, new: &CheckedRequest, earlier: &Job) -> Result<Option<FileKey>> {
        let mut spec = new.spec.clone();
        new.files.upload(&discarding_folder(&self.pool), &mut spec, InputMode::Copied).await?;
        if !earlier.is_waiting {
            match self.pool.read_chained_inputs(&mut spec).await {
                // A source is running again. Its output then counts as changed.
                Ok(()) | Err(Error::Invalid(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let contents = |spec: &Spec| -> BTreeMap<FileKey, Content> {
            spec.inputs.iter().map(|input| (input.key.clone(), input.content.clone())).collect()
        };
        let (new, old) = (contents(&spec), contents(&earlier.spec));
        Ok(new.keys().chain(old.keys()).find(|key| new.get(key) != old.get(key)).cloned())
    }
}

fn changed_source(spec: &Spec, earlier: &Job, step_names: &BTreeMap<JobId, String>) -> Option<String> {
    let old = &earlier.spec;
    let chained = spec.chained.iter().filter(|input| !old.chained.contains(input)).map(|input| input.source);
    // What a job only comes after has no effect on its outcome.
    let awaited = spec.after.iter().copied().filter(|job| earlier.is_waiting && !old.after.contains(job));
    let source = chained.chain(awaited).chain(spec.items_from.filter(|_| spec.items_from != old.items_from)).next()?;
    Some(match step_names.get(&source) {
        Some(step) => format!("it needs {step}, which runs"),
        None => format!("it needs job {source}, which it did not before"),
    })
}

fn changed_setting(spec: &Spec, earlier: &Job) -> Option<String> {
    let old = &*earlier.spec;
    let options = |spec: &Spec| serde_json::from_str::<Map<String, Value>>(&spec.options).unwrap_or_default();
    let (new_options, old_options) = (options(spec), options(old));
    let mut names = new_options.keys().chain(old_options.keys());
    if let Some(name) = names.find(|name| new_options.get(*name) != old_options.get(*name)) {
        return Some(format!("--{name} changed"));
    }
    let has_same_outcome = (spec.seed, spec.is_open_bag, spec.has_fixed_clock(), spec.items_from, &spec.chained)
        == (old.seed, old.is_open_bag, old.has_fixed_clock(), old.items_from, &old.chained);
    // These matter only to a job that has not finished. A delay gives another time whenever it is read.
    let runs_the_same = (&spec.group, spec.limits, &spec.grants, spec.not_before.is_some())
        == (&old.group, old.limits, &old.grants, old.not_before.is_some())
        && (!earlier.is_waiting || spec.after == old.after);
    (!has_same_outcome || earlier.state == State::Running && !runs_the_same).then(|| "its settings changed".into())
}
