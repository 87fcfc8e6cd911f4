//! A request that may name files on this machine, and the job that a server is asked for in its place.

use std::sync::Arc;

use serde_json::{Map, Value};
use taskbag_protocol::{DATA_SCHEME, Digest, FilePattern};
use tokio::task::spawn_blocking;

use super::connection::Connection;
use super::server_client::ServerClient;
use super::upload::LocalFiles;
use crate::error::Result;
use crate::files::local_paths::LocalPaths;
use crate::files::upload::FileSet;
use crate::store::jobs::checked_request::command_pattern;
use crate::store::jobs::job_files::JobFiles;
use crate::store::jobs::options;
use crate::types::names::JobRef;
use crate::types::new_job::NewJob;
use crate::types::plugin::Resolved;
use crate::types::request::Request;
use crate::types::time::rfc3339;

/// A request that has passed the checks which need no store. Nothing has been uploaded yet.
pub(super) struct LocalJob {
    job: NewJob,
    uploads: Vec<(Place, Arc<LocalFiles>)>,
    pub local_paths: LocalPaths,
    /// Covers the code, the settings, and the versions of the local files.
    pub fingerprint: Digest,
}

/// The field of a job that names an upload.
enum Place {
    Plugin,
    Import(String),
    Option(String),
    Items,
}

/// The temporary data sets that one request to the server needs.
pub(super) struct TemporaryData {
    api: Connection,
    names: Vec<String>,
}

impl ServerClient {
    /// `as_given` tells the values of options that the server resolves, and that are not paths.
    pub(super) async fn check_locally(
        &self,
        plugin: &Resolved,
        request: Request,
        as_given: fn(&str) -> bool,
    ) -> Result<LocalJob> {
        request.check()?;
        let manifest = plugin.manifest()?;
        let options = options::complete(manifest, &request.options)?;
        let pattern = if plugin.inspection.is_command { command_pattern(&options)? } else { FilePattern::default() };
        let (kept, mut options): (Map<_, _>, _) =
            options.into_iter().partition(|(_, value)| value.as_str().is_some_and(as_given));
        let files = JobFiles::from_options(manifest, &mut options, request.reads_files, &pattern)?;
        options.extend(kept);

        let mut components = vec![(Place::Plugin, plugin.clone())];
        for (import, component) in &request.with {
            components.push((Place::Import(import.clone()), self.find_component(component).await?));
        }
        let Request { after, items_from, items, template, .. } = request;
        let job = NewJob {
            options,
            after: after.iter().map(JobRef::to_string).collect(),
            items_from: items_from.as_ref().map(JobRef::to_string),
            items,
            key: template.key.clone(),
            notify: template.notify.clone(),
            not_before: template.not_before.map(rfc3339),
            ..NewJob::with_settings_of(&template)
        };
        spawn_blocking(move || LocalJob::new(job, components, files)).await?
    }
}

impl LocalJob {
    fn new(mut job: NewJob, components: Vec<(Place, Resolved)>, files: JobFiles) -> Result<Self> {
        let mut uploads = Vec::new();
        for (option, files) in &files.uploads {
            uploads.push((Place::Option(option.clone()), Arc::new(LocalFiles::of_file(files)?)));
        }
        for (option, folder) in &files.folder_uploads {
            uploads.push((Place::Option(option.clone()), Arc::new(LocalFiles::of_folder(folder))));
        }
        if let Some(path) = job.items.as_ref().filter(|items| !items.starts_with(DATA_SCHEME)) {
            let items = FileSet { main: path.into(), companions: Default::default() };
            uploads.push((Place::Items, Arc::new(LocalFiles::of_file(&items)?)));
        }
        let mut digests: Vec<_> = uploads.iter().map(|(_, files)| files.fingerprint()).collect();
        for (place, resolved) in components {
            digests.push(resolved.component.digest);
            place.fill(&mut job, resolved.component.label.clone());
            if !resolved.is_stored {
                uploads.push((place, Arc::new(LocalFiles::of_component(&resolved)?)));
            }
        }
        // A delay gives another time whenever it is read.
        let fingerprint = Digest::of(&serde_json::to_vec(&(NewJob { not_before: None, ..job.clone() }, digests))?);
        Ok(Self { job, uploads, local_paths: files.local_paths, fingerprint })
    }
}

impl Place {
    fn fill(&self, job: &mut NewJob, value: String) {
        match self {
            Self::Plugin => job.plugin = value,
            Self::Import(import) => drop(job.with.insert(import.clone(), value)),
            Self::Option(option) => drop(job.options.insert(option.clone(), Value::String(value))),
            Self::Items => job.items = Some(value),
        }
    }
}

impl TemporaryData {
    pub fn new(api: &Connection) -> Self {
        Self { api: api.clone(), names: Vec::new() }
    }

    /// Uploads the job's files, and returns the job that names them.
    pub async fn add_job(&mut self, LocalJob { mut job, uploads, .. }: LocalJob) -> Result<NewJob> {
        for (place, files) in uploads {
            place.fill(&mut job, self.add(files).await?);
        }
        Ok(job)
    }

    /// Uploads the component if it came from a file, and returns what names it in a request.
    pub async fn add_component(&mut self, resolved: &Resolved) -> Result<String> {
        if resolved.is_stored {
            return Ok(resolved.component.label.clone());
        }
        self.add(Arc::new(LocalFiles::of_component(resolved)?)).await
    }

    async fn add(&mut self, files: Arc<LocalFiles>) -> Result<String> {
        let name = self.api.upload(files, None).await?.name;
        self.names.push(name.clone());
        Ok(format!("{DATA_SCHEME}{name}"))
    }

    /// Deletes the names, and passes on the outcome of the request. A job keeps the files that it needs.
    pub async fn delete_after<T>(self, outcome: Result<T>) -> Result<T> {
        for name in &self.names {
            if let Err(error) = self.api.delete(&["data", name]).await {
                tracing::warn!("could not delete the temporary data set {name}, which `taskbag data rm` can: {error}");
            }
        }
        outcome
    }
}
