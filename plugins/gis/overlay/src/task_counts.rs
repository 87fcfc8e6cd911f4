//! How many tasks share each phase. It depends on the layers and never on the pool, so every pool gives the same bytes.

use crate::options::Overlay;

const MIN_TASKS: u64 = 128;
/// More tasks shorten the wait for the last one in a large pool, but each costs any pool about 3 ms. Very large layers
/// get more all the same, since a task's memory is bounded.
const MAX_TASKS: u64 = 384;
/// A task with this many vertices works for long enough to repay its start.
const VERTICES_PER_TASK: u64 = 80_000;

impl Overlay {
    /// Small files get fewer, since a span has a minimum size.
    pub(crate) fn reading_tasks(&self) -> u64 {
        self.tasks.unwrap_or(MAX_TASKS)
    }

    pub(crate) fn clipping_tasks(&self, vertices: u64) -> u64 {
        self.tasks.unwrap_or((vertices / VERTICES_PER_TASK).clamp(MIN_TASKS, MAX_TASKS))
    }

    /// The tiles of a prediction.
    pub(crate) fn tile_count(&self) -> u64 {
        self.tasks.unwrap_or(MIN_TASKS)
    }
}
