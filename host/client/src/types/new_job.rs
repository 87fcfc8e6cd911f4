//! A new job as a document: the body of an HTTP request, or a step in a pipeline's file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use taskbag_protocol::{Grants, Limits, Spec};
use utoipa::ToSchema;

use super::names::JobRef;
use super::plugin::PluginRef;
use super::request::Request;
use super::time::parse_time;
use crate::error::{Error, Result};
use crate::usage_error;

/// Unknown fields are refused, so that a misspelt limit is not ignored.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewJob {
    /// NAME or NAME@VERSION, or data:NAME for a component that is stored as a data set.
    #[schema(required)]
    pub plugin: String,
    /// An input is data:NAME or job:JOB/OPTION, and an output is a file name.
    #[schema(value_type = Object)]
    pub options: Map<String, Value>,
    /// A plugin for each import.
    pub with: BTreeMap<String, String>,
    /// A name by which any route finds the job.
    pub name: Option<String>,
    pub open_bag: bool,
    pub allow_net: Vec<String>,
    /// Maximum requests per second to each site. 0 means no limit.
    pub net_rate: Option<f64>,
    /// Run backup copies of slow tasks even if they have the network, which repeats their requests.
    pub net_backups: bool,
    pub secrets: Vec<String>,
    pub group: Option<String>,
    pub priority: i32,
    pub memory_bytes: Option<u64>,
    pub written_bytes: Option<u64>,
    pub timeout_seconds: Option<f64>,
    pub attempts: Option<u32>,
    pub seed: u64,
    pub keep: bool,
    /// Jobs that must succeed before this one starts.
    pub after: Vec<String>,
    /// An open bag whose results are this one's items.
    pub items_from: Option<String>,
    /// data:NAME of a CSV or JSON file. The job is then a closed bag with an item for each row, numbered from 1.
    pub items: Option<String>,
    /// In a pipeline's file, where to write a bag's items with their results.
    #[serde(skip_serializing)]
    #[schema(ignore)]
    #[schema(value_type = Option<String>)]
    pub results: Option<PathBuf>,
    /// Take the outcomes of earlier jobs with the same code, options and input.
    pub reuse: bool,
    /// Repeating the request with the same key returns the same job.
    pub key: Option<String>,
    /// A URL to post the final status to.
    pub notify: Option<String>,
    /// A time with an offset, or a delay such as `2h`.
    pub not_before: Option<String>,
}

impl NewJob {
    /// With a `folder`, the job may name files on this machine, and the paths of its components start there.
    pub(crate) fn into_request(self, folder: Option<&Path>) -> Result<(PluginRef, Request)> {
        if self.results.is_some() && folder.is_none() {
            usage_error!("only a pipeline's file can have `results`: read the rows from the job");
        }
        let with = self.with.iter().map(|(import, part)| Ok((import.clone(), plugin_ref(part, folder)?)));
        let (plugin, with) = (plugin_ref(&self.plugin, folder)?, with.collect::<Result<_>>()?);
        let rate = self.net_rate.unwrap_or(Request::REQUESTS_PER_SECOND);
        let template = Spec {
            limits: self.limits()?,
            grants: Grants {
                hosts: self.allow_net,
                requests_per_second: (rate != 0.0).then_some(rate),
                secrets: self.secrets,
                requests_may_repeat: self.net_backups,
            },
            name: self.name,
            group: self.group,
            priority: self.priority,
            seed: self.seed,
            keep: self.keep,
            is_open_bag: self.open_bag,
            reuse: self.reuse,
            key: self.key,
            notify: self.notify,
            not_before: self.not_before.map(|time| parse_time(&time, folder.is_some())).transpose()?,
            ..Spec::default()
        };
        let request = Request {
            with,
            options: self.options,
            reads_files: folder.is_some(),
            after: self.after.into_iter().map(JobRef).collect(),
            items_from: self.items_from.map(JobRef),
            items: self.items,
            template,
        };
        Ok((plugin, request))
    }

    /// Asks for the settings of `spec` again. It has no code, options or sources, and nothing that applies only once or
    /// may be secret: no key, delay or URL to notify.
    pub fn with_settings_of(spec: &Spec) -> Self {
        Self {
            name: spec.name.clone(),
            open_bag: spec.is_open_bag && !spec.runs_command && spec.items_from.is_none(),
            allow_net: spec.grants.hosts.clone(),
            net_rate: Some(spec.grants.requests_per_second.unwrap_or(0.0)),
            net_backups: spec.grants.requests_may_repeat,
            secrets: spec.grants.secrets.clone(),
            group: spec.group.clone(),
            priority: spec.priority,
            memory_bytes: Some(spec.limits.memory_bytes),
            written_bytes: Some(spec.limits.written_bytes),
            timeout_seconds: Some(spec.limits.timeout.as_secs_f64()),
            attempts: Some(spec.limits.attempts),
            seed: spec.seed,
            keep: spec.keep,
            reuse: spec.reuse,
            ..Self::default()
        }
    }

    fn limits(&self) -> Result<Limits> {
        let default = Limits::default();
        let timeout = self.timeout_seconds.map(Duration::try_from_secs_f64).transpose();
        let timeout = timeout.map_err(|why| Error::Usage(format!("timeout_seconds: {why}")))?;
        Ok(Limits {
            memory_bytes: self.memory_bytes.unwrap_or(default.memory_bytes),
            timeout: timeout.unwrap_or(default.timeout),
            attempts: self.attempts.unwrap_or(default.attempts),
            written_bytes: self.written_bytes.unwrap_or(default.written_bytes),
        })
    }
}

fn plugin_ref(text: &str, folder: Option<&Path>) -> Result<PluginRef> {
    if let (Ok(PluginRef::File(path)), Some(folder)) = (text.parse(), folder) {
        return Ok(PluginRef::File(folder.join(path)));
    }
    PluginRef::named(text)
}
