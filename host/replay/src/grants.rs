//! The network access and secrets that a rerun gets.

use std::collections::BTreeMap;

use taskbag_protocol::Spec;

/// What the user grants to a rerun. The job's own grants are not inherited, because an HTTP request may have side
/// effects and a replay file may come from anyone.
#[derive(Clone, Default)]
pub struct RerunGrants {
    /// Rules as given with `--allow-net`.
    pub hosts: Vec<String>,
    /// Each secret's value, by name.
    pub secrets: BTreeMap<String, Vec<u8>>,
}

impl RerunGrants {
    pub fn is_empty(&self) -> bool {
        self.hosts.is_empty() && self.secrets.is_empty()
    }

    /// Returns the command-line options that would add the kinds of grant that the job has and the rerun lacks.
    pub fn missing_options(&self, spec: &Spec) -> Vec<String> {
        let mut options = Vec::new();
        if self.hosts.is_empty() && !spec.grants.hosts.is_empty() {
            options.push("--allow-net HOST".to_owned());
        }
        for name in &spec.grants.secrets {
            if !self.secrets.contains_key(name) {
                options.push(format!("--secret {name}=FILE"));
            }
        }
        options
    }
}
