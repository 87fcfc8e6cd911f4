use std::sync::Arc;

use crate::{Content, Output};

/// What a run did. It takes effect all together, in the commit of the task's pack, or not at all.
#[derive(Debug, Default)]
pub struct Effects {
    pub results: Vec<Content>,
    pub children: Vec<Step>,
    pub join: Option<Step>,
    pub checkpoint: Option<Content>,
    pub outputs: Vec<Output>,
    /// How many of its children's results a join has read.
    pub(crate) results_read: u64,
    /// About how many bytes of memory all this takes.
    pub weight: usize,
}

/// A task to be.
#[derive(Debug)]
pub struct Step {
    pub payload: Content,
    pub phase: Arc<str>,
    pub cost: f32,
}
