//! A request for a new job, and the checks that need no store.

use std::collections::BTreeMap;

use serde_json::{Map, Value};
use taskbag_protocol::{Limits, Spec};
use taskbag_sandbox::{NetRule, PostTarget};

use super::names::{JobRef, check_job_name, check_name};
use super::plugin::PluginRef;
use crate::error::Result;
use crate::usage_error;

const MAX_KEY_BYTES: usize = 256;
const MAX_AFTER: usize = 1000;

/// What a user asks a new job to do.
#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The component for each import, by the import's name.
    pub with: BTreeMap<String, PluginRef>,
    /// The plugin's options as the user gave them. An input is a path, `data:NAME` or `job:JOB/OPTION`, and an
    /// output is a path.
    pub options: Map<String, Value>,
    /// Whether inputs may be paths on this machine. It must be false for a request from the network.
    pub reads_files: bool,
    /// Further jobs that must succeed before this one starts.
    pub after: Vec<JobRef>,
    /// Makes the job an open bag whose items are the results of this other one.
    pub items_from: Option<JobRef>,
    /// Makes the job a closed bag with the numbered items of this file: a path, or `data:NAME`.
    pub items: Option<String>,
    /// The job's settings. Those that follow from the fields above are ignored.
    pub template: Spec,
}

impl Request {
    /// The default rate limit for each site.
    pub const REQUESTS_PER_SECOND: f64 = 10.0;

    /// Whether the job's tasks are items, as opposed to one first task.
    pub(crate) fn is_for_bag(&self) -> bool {
        self.template.is_open_bag || self.items_from.is_some() || self.items.is_some()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Spec { group, grants, limits, name, key, notify, .. } = &self.template;
        if let Some(name) = name {
            check_job_name(name)?;
        }
        if let Some(group) = group {
            check_name("a group", group)?;
        }
        for secret in &grants.secrets {
            check_name("a secret", secret)?;
        }
        if let Some(why) = grants.hosts.iter().find_map(|rule| rule.parse::<NetRule>().err()) {
            usage_error!("{why}");
        }
        if grants.requests_per_second.is_some_and(|rate| !(1e-3..=1e6).contains(&rate)) {
            usage_error!("the rate for each site must be from 0.001 to 1,000,000 requests a second, or 0 for no limit");
        }
        if key.as_ref().is_some_and(|key| !(1..=MAX_KEY_BYTES).contains(&key.len())) {
            usage_error!("a key must have from 1 to {MAX_KEY_BYTES} bytes");
        }
        if let Some(why) = notify.as_ref().and_then(|url| PostTarget::new(url, &grants.hosts).err()) {
            usage_error!("cannot use the URL of --notify: {why}");
        }
        if self.after.len() > MAX_AFTER {
            usage_error!("a job may come after {MAX_AFTER} others");
        }
        if self.items.is_some() && self.items_from.is_some() {
            usage_error!("a bag's items come from a file or from another bag, and not from both");
        }
        check_limits(limits)
    }
}

pub(crate) fn check_limits(limits: &Limits) -> Result<()> {
    if !(1..=1000).contains(&limits.attempts) || limits.timeout.is_zero() {
        usage_error!("a task needs from 1 to 1,000 attempts, and a timeout above zero");
    }
    if !(1 << 20..=64 << 30).contains(&limits.memory_bytes) {
        usage_error!("a task's memory must be from 1 MiB to 64 GiB: give a unit, as in 512MiB");
    }
    Ok(())
}
