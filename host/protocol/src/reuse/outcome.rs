//! What an earlier job or item produced.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Code, Content, Effects, Output, PackStats};

/// The combined outcome of a task and all its descendants.
#[derive(Default)]
pub(crate) struct EarlierOutcome {
    /// Those that go to the user.
    pub(super) results: Vec<Content>,
    pub(super) outputs: Vec<Output>,
    /// Each as often as it was given.
    pub(super) warnings: Vec<String>,
    /// How many descendants count as reused too, by phase.
    pub(super) descendants: BTreeMap<Arc<str>, u64>,
}

impl EarlierOutcome {
    pub fn into_effects_and_warnings(self) -> (Effects, Vec<String>) {
        let weight = self.contents().map(Content::weight).sum();
        let Self { results, outputs, warnings, descendants } = self;
        (Effects { results, outputs, weight, reused: Some(descendants), ..Effects::default() }, warnings)
    }

    pub(super) fn contents(&self) -> impl Iterator<Item = &Content> {
        self.results.iter().chain(self.outputs.iter().map(|output| &output.content))
    }

    pub(super) fn add_warnings_of(&mut self, stats: &PackStats) {
        for (warning, count) in &stats.warnings {
            self.warnings.extend(std::iter::repeat_n(warning.clone(), *count as usize));
        }
    }
}

/// Whether `code` would give the pack's tasks the same outcomes again.
pub(super) fn is_reproducible(stats: &PackStats, code: &Code) -> bool {
    stats.code.digests() == code.digests() && !stats.used_outside
}
