//! Checking a request against its plugin and the store, before any of its input is stored.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use taskbag_protocol::command_options::{ARGS, GLOB};
use taskbag_protocol::{Access, Code, FilePattern, Item, Spec};

use super::job_files::JobFiles;
use super::options;
use super::sources::PlannedJobs;
use crate::error::{Error, Result};
use crate::store::store_client::StoreClient;
use crate::types::plugin::Resolved;
use crate::types::request::Request;
use crate::usage_error;

pub(crate) struct CheckedRequest {
    /// It lacks the inputs that are still to be stored.
    pub spec: Spec,
    pub code: Code,
    pub files: JobFiles,
    /// Empty unless the request names a file of items.
    pub items: Vec<Item>,
}

impl StoreClient {
    pub(crate) async fn check_request(
        &self,
        plugin: &Resolved,
        request: Request,
        planned: &PlannedJobs,
    ) -> Result<CheckedRequest> {
        request.check()?;
        self.caller.check_grants(&request.template)?;
        self.check_room(self.caller.name()).await?;
        let manifest = plugin.manifest()?;
        let mut options = options::complete(manifest, &request.options)?;
        let mut chosen = BTreeMap::new();
        for (import, component) in &request.with {
            chosen.insert(import.clone(), self.resolve(component).await?);
        }
        let code = self.assemble(plugin, chosen).await?;

        let (runs_command, is_for_bag) = (plugin.inspection.is_command, request.is_for_bag());
        if runs_command && is_for_bag {
            usage_error!("{} is a WASI command, whose items are files: use `taskbag each`", plugin.component.label);
        }
        let pattern = if runs_command { command_pattern(&options)? } else { FilePattern::default() };
        let mut files = JobFiles::from_options(manifest, &mut options, request.reads_files, &pattern)?;
        for (_, name) in &mut files.data_sets {
            *name = self.data_set_name(name, Access::Read).await?.to_string();
        }
        if let Some(output) = files.outputs.iter().find(|output| is_for_bag && !output.is_folder) {
            usage_error!("an open bag gives rows and no files, except in a folder, so it cannot take {}", output.key);
        }

        let mut chained = Vec::new();
        for (option, reference) in &files.job_outputs {
            chained.push(self.chained_input(option, reference, &mut options, planned).await?);
        }
        let mut after = Vec::new();
        for job in &request.after {
            after.push(self.source_job(job, planned).await?.0);
        }
        let items_from = match &request.items_from {
            Some(job) => Some(self.source_bag(job, planned).await?),
            None => None,
        };
        let items = match &request.items {
            Some(file) => self.read_items(file, request.reads_files).await?,
            None => Vec::new(),
        };
        let spec = Spec {
            owner: self.caller.name().clone(),
            options: Value::Object(options).to_string(),
            inputs: Vec::new(),
            data_sets: BTreeMap::new(),
            outputs: files.outputs.clone(),
            is_open_bag: is_for_bag || runs_command,
            runs_command,
            chained,
            after,
            items_from,
            ..request.template
        };
        Ok(CheckedRequest { spec, code, files, items })
    }
}

/// Checks a command's options, and returns the pattern that selects its files.
pub(crate) fn command_pattern(options: &Map<String, Value>) -> Result<FilePattern> {
    let mut arguments = options.get(ARGS).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    if arguments.any(|argument| argument.contains('\0')) {
        usage_error!("a program's arguments cannot contain a NUL character");
    }
    let pattern = options.get(GLOB).and_then(Value::as_str).map(FilePattern::parse).transpose();
    Ok(pattern.map_err(|why| Error::Usage(why.to_string()))?.unwrap_or_default())
}
