//! Reuse keys, which cover everything that a task can see.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::command::command_options::ARGS;
use crate::id::{ReuseKey, hash};
use crate::{Code, Input, JobHandle, Result, Spec, Task, record};

impl ReuseKey {
    fn of(value: &impl Serialize) -> Self {
        Self(hash(&[&record::encode(value)]))
    }
}

impl JobHandle {
    /// The key of a job. For an open bag, it covers all that the items have in common.
    pub(super) async fn reuse_key(&self, spec: &Spec, code: &Code) -> Result<ReuseKey> {
        let mut inputs = BTreeMap::new();
        // A command sees only its arguments and its own file.
        let options = if spec.runs_command { spec.option(ARGS) } else { Value::from(spec.options.as_str()) };
        for input in spec.inputs.iter().filter(|_| !spec.runs_command) {
            inputs.insert(input.key.to_string(), self.key_of_input(input).await?);
        }
        let settings = (&spec.owner, spec.seed, spec.is_open_bag, spec.has_fixed_clock());
        Ok(ReuseKey::of(&(code.digests(), options, inputs, settings)))
    }

    /// The key of an item among the jobs with one key. The task's id counts, since its random numbers follow from that.
    pub(super) async fn key_of_item(&self, spec: &Spec, task: &Task) -> Result<ReuseKey> {
        let file = if spec.runs_command { self.file_of(spec, task).await? } else { None };
        let bytes = match file {
            Some((folder, content)) => self.pool().folder(&folder).hash_of(&content).await?,
            None => self.folder().hash_of(&task.payload).await?,
        };
        Ok(ReuseKey::of(&(task.id, &task.item, bytes)))
    }

    async fn key_of_input(&self, input: &Input) -> Result<ReuseKey> {
        let folder = self.pool().folder(&input.folder);
        if !input.is_listing {
            return Ok(ReuseKey(folder.hash_of(&input.content).await?));
        }
        let listing = self.input_listing(input).await?;
        let sizes: Vec<_> = listing.iter().map(|(path, content)| (path, content.size())).collect();
        Ok(ReuseKey::of(&(sizes, folder.hash_of(&listing.concatenated()).await?)))
    }
}
