//! Estimates what a task would compute and hold, counted in vertices.

use taskbag_clipper::Bounds;

use crate::store::Entry;

/// What a feature or a pair costs before its first vertex.
const OVERHEAD: u64 = 20;
/// The total cost of typical layers, per vertex of both.
const COST_PER_VERTEX: u64 = 3;
/// Below this, a task spends more on requests to the store than on its work.
pub const MIN_BUDGET: u64 = 20_000;
/// This bounds a task's output, and so its memory.
pub const MAX_BUDGET: u64 = 1_200_000;
/// The most vertices that a task loads, not counting its largest feature.
pub const MAX_LOADED: u64 = 1_000_000;
/// Listing a section takes as much memory as this many vertices.
const VERTICES_PER_SECTION: u64 = 3;

/// The cost to aim at in each unit, to get about `tasks` units.
pub fn budget(vertices: u64, tasks: u64) -> u64 {
    (COST_PER_VERTEX * vertices / tasks).clamp(MIN_BUDGET, MAX_BUDGET)
}

#[derive(Clone, Copy, Default)]
pub struct Load {
    pub work: u64,
    vertices: u64,
    /// The most that one feature adds to `vertices` however little of it is needed.
    largest: u64,
}

impl Load {
    pub fn of(subject: &Entry) -> Self {
        let vertices = subject.vertices.into();
        Self { work: OVERHEAD + vertices, vertices, largest: vertices }
    }

    /// A large shape is prepared once, so a pair costs about as much as the smaller shape, or as the part of the larger
    /// that lies in its box.
    pub fn add_pair(&mut self, subject: &Entry, other: &Entry) {
        let in_box = subject.sectioned_vertices_in(other.bounds()).max(other.sectioned_vertices_in(subject.bounds()));
        self.work += OVERHEAD + in_box.max(subject.vertices.min(other.vertices).into());
    }

    /// With a `window`, only the sections in it are held.
    pub fn hold(&mut self, entry: &Entry, window: Option<Bounds>) {
        let fixed = match window {
            None => entry.vertices.into(),
            Some(_) => {
                u64::from(entry.vertices - entry.sectioned_vertices) + VERTICES_PER_SECTION * u64::from(entry.sections)
            }
        };
        self.vertices += fixed + window.map_or(0, |window| entry.sectioned_vertices_in(window));
        self.largest = self.largest.max(fixed);
    }

    /// A huge feature raises the budget, so that a task does enough work to repay loading it.
    pub fn exceeds(self, budget: u64) -> bool {
        self.work > budget + self.largest || self.vertices - self.largest > MAX_LOADED
    }

    pub fn cost(self) -> u64 {
        self.work + self.vertices
    }
}
