//! The tasks of a job that runs a WASI command: one item for each file of its input folder.

use serde_json::Value;

use super::command_options::{GLOB, IN};
use super::file_pattern::FilePattern;
use crate::{Content, Error, JobHandle, Result, Spec, Task, TaskId};

/// A file of this size is expected to double the time of a task. Large files then start first.
const BYTES_PER_COST: f32 = 65_536.0;

impl Spec {
    /// The value of one of the job's options, or null.
    pub(crate) fn option(&self, name: &str) -> Value {
        serde_json::from_str::<Value>(&self.options).unwrap_or_default()[name].clone()
    }
}

impl JobHandle {
    /// Fails if the command has no file to run on.
    pub async fn check_has_files(&self, spec: &Spec) -> Result<()> {
        check_not_empty(&self.file_tasks(spec).await?)
    }

    /// An item's id and its payload are both the file's path, as JSON.
    pub(crate) async fn file_tasks(&self, spec: &Spec) -> Result<Vec<Task>> {
        let pattern = spec.option(GLOB).as_str().map(FilePattern::parse).transpose()?.unwrap_or_default();
        let mut tasks = Vec::new();
        for input in &spec.inputs {
            for (path, content) in self.input_listing(input).await?.iter().filter(|(path, _)| pattern.matches(path)) {
                let json = Value::from(path).to_string();
                let task = Task::item(TaskId::item(spec.seed, path), json.as_str().into(), Content::inline(json));
                tasks.push(Task { cost: 1.0 + content.size() as f32 / BYTES_PER_COST, ..task });
            }
        }
        Ok(tasks)
    }

    /// The file that a command's task reads.
    pub(crate) async fn file_of(&self, spec: &Spec, task: &Task) -> Result<Option<(String, Content)>> {
        let path = task.item.as_ref().and_then(|item| serde_json::from_str::<String>(item).ok());
        let Some((input, path)) = spec.inputs.first().zip(path) else { return Ok(None) };
        Ok(self.input_listing(input).await?.get(&path).map(|content| (input.folder.clone(), content.clone())))
    }
}

pub(crate) fn check_not_empty(tasks: &[Task]) -> Result<()> {
    if tasks.is_empty() {
        return Err(Error::Invalid(format!(
            "there is nothing to do: --{IN} has no files, or none that --{GLOB} matches"
        )));
    }
    Ok(())
}
