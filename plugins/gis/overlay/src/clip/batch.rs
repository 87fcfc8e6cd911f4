//! The features that one task has fetched.

use std::cell::OnceCell;

use geometry::{BoxTree, GeometryRef, PreparedGeometry};
use gis_toolkit::Record;
use gis_toolkit::store::{Selection, curve, size_order};
use reproject::{GroundGeometry, Reach};
use taskbag_clipper::{Bounds, ShapeRef};
use taskbag_sdk::prelude::*;

const ROUND_VERTICES: usize = 60_000;
const CANDIDATES_PER_PART: usize = 256;

/// Subjects and their candidates, each known by its index.
#[derive(Default)]
pub struct Batch {
    pub records: Vec<Record>,
    bounds: Vec<Bounds>,
}

/// A subject, and the features whose boxes meet its own.
pub struct Neighbourhood {
    pub subject: usize,
    pub candidates: Vec<usize>,
}

impl Neighbourhood {
    /// Parts with the same subject, which may go in different rounds if each pair can be dealt with alone.
    pub fn parts(&self) -> impl Iterator<Item = Self> {
        self.candidates.chunks(CANDIDATES_PER_PART).map(|part| Self { candidates: part.to_vec(), ..*self })
    }
}

impl Batch {
    /// Adds features, and returns their indices in the order of their file. `column` says where each field is kept.
    pub fn fetch(&mut self, selection: &Selection, column: &dyn Fn(usize) -> Option<usize>) -> Result<Vec<usize>> {
        self.fetch_near(selection, None, column)
    }

    /// With a `window`, large polygons are right only within it.
    pub fn fetch_near(
        &mut self,
        selection: &Selection,
        window: Option<Bounds>,
        column: &dyn Fn(usize) -> Option<usize>,
    ) -> Result<Vec<usize>> {
        let first = self.records.len();
        self.records.append(&mut selection.fetch_near(window, column)?);
        self.bounds.extend(self.records[first..].iter().map(|record| record.geometry.bounds()));
        let mut indices: Vec<_> = (first..self.records.len()).collect();
        indices.sort_by_cached_key(|&index| self.records[index].row);
        Ok(indices)
    }

    /// The box around all the features.
    pub fn extent(&self) -> Bounds {
        self.bounds.iter().copied().fold(Bounds::EMPTY, Bounds::union)
    }

    pub fn geometry(&self, index: usize) -> GeometryRef<'_> {
        self.records[index].geometry.view()
    }

    pub fn polygons(&self, index: usize) -> ShapeRef<'_> {
        self.records[index].geometry.polygons.view()
    }

    /// Whether a feature has neither points nor lines.
    pub fn is_polygonal(&self, index: usize) -> bool {
        let geometry = &self.records[index].geometry;
        geometry.points.is_empty() && geometry.lines.is_empty()
    }

    pub fn size_order(&self, index: usize) -> (u64, u32) {
        size_order(self.bounds[index], self.records[index].row)
    }

    /// The boxes of some features, each known by its place in `indices`.
    pub fn tree(&self, indices: &[usize]) -> BoxTree {
        BoxTree::new(indices.iter().map(|&index| self.bounds[index]).collect())
    }

    /// Pairs up boxes, after growing the subjects' by `reach`. Subjects and candidates keep their order.
    pub fn neighbourhoods(&self, subjects: &[usize], others: &[usize], mut reach: Option<Reach>) -> Vec<Neighbourhood> {
        let tree = self.tree(others);
        let neighbourhood = |&subject: &usize| {
            let window = reach.as_mut().map_or(self.bounds[subject], |reach| reach.around(self.bounds[subject]));
            Neighbourhood { subject, candidates: tree.find(window).into_iter().map(|place| others[place]).collect() }
        };
        subjects.iter().map(neighbourhood).collect()
    }

    /// Groups neighbourhoods into compact rounds, each in the order of its file.
    ///
    /// One call to the clipper for each round reuses memory that is in the cache. A single call for the whole task
    /// would touch several times the task's input in fresh pages.
    pub fn rounds(&self, mut all: Vec<Neighbourhood>) -> Vec<Vec<Neighbourhood>> {
        all.sort_by_cached_key(|each| curve::key(self.bounds[each.subject].center()));
        let (mut rounds, mut round) = (Vec::new(), Vec::new());
        let (mut last_round, mut vertices, mut largest) = (vec![None; self.records.len()], 0, 0);
        for neighbourhood in all {
            for &index in neighbourhood.candidates.iter().chain([&neighbourhood.subject]) {
                if last_round[index].replace(rounds.len()) != Some(rounds.len()) {
                    let own = self.geometry(index).vertex_count();
                    vertices += own;
                    largest = largest.max(own);
                }
            }
            round.push(neighbourhood);
            // The clipper indexes a large shape again in each round, so rounds that have one are longer.
            if vertices > ROUND_VERTICES + 8 * largest {
                rounds.push(std::mem::take(&mut round));
                (vertices, largest) = (0, 0);
            }
        }
        rounds.push(round);
        rounds.iter_mut().for_each(|round| round.sort_by_key(|each| self.records[each.subject].row));
        rounds
    }
}

/// A batch whose geometries are each indexed when first needed.
pub struct PreparedBatch<'a> {
    pub batch: &'a Batch,
    geometries: Vec<OnceCell<Box<GroundGeometry<'a>>>>,
}

impl<'a> PreparedBatch<'a> {
    pub fn new(batch: &'a Batch) -> Self {
        Self { batch, geometries: batch.records.iter().map(|_| OnceCell::new()).collect() }
    }

    pub fn on_ground(&self, index: usize) -> &GroundGeometry<'a> {
        self.geometries[index].get_or_init(|| GroundGeometry::new(self.batch.geometry(index)).into())
    }

    pub fn get(&self, index: usize) -> &PreparedGeometry<'a> {
        self.on_ground(index).prepared()
    }

    pub fn several(&self, indices: &[usize]) -> Vec<&PreparedGeometry<'a>> {
        indices.iter().map(|&index| self.get(index)).collect()
    }
}
