//! Finds the matches of each feature of a streamed base, in an overlay that is held whole.

use std::ops::Range;

use geometry::BoxTree;
use gis_toolkit::Record;
use taskbag_clipper::Point;
use taskbag_sdk::prelude::*;

use super::batch::{Batch, PreparedBatch};
use super::join::Test;
use super::regions::Regions;

/// Fewer points would not repay making the regions.
const POINTS_BEFORE_REGIONS: usize = 2_000;

pub struct Matcher<'a> {
    test: Test,
    overlay: PreparedBatch<'a>,
    /// The overlay's features in the order of their file, and their boxes in that order.
    order: Vec<usize>,
    tree: BoxTree,
    points: usize,
    regions: Option<Regions>,
    /// For each region in which a point has been tested, where its matches are in `remembered`.
    by_region: Vec<Option<Range<usize>>>,
    remembered: Vec<usize>,
    /// These two are kept for their memory.
    candidates: Vec<usize>,
    matches: Vec<usize>,
}

impl<'a> Matcher<'a> {
    /// `test` must not be one of distance, which differs within a region.
    pub fn new(test: Test, overlay: &'a Batch, order: Vec<usize>) -> Self {
        let (tree, overlay) = (overlay.tree(&order), PreparedBatch::new(overlay));
        let (points, regions, by_region, remembered, candidates, matches) = Default::default();
        Self { test, overlay, order, tree, points, regions, by_region, remembered, candidates, matches }
    }

    /// The indices of the overlay's features that pass the test with `base`, in the order of their file.
    pub fn find(&mut self, base: &Record) -> Result<&[usize]> {
        let point = self.single_point(base);
        let region = self.regions.as_ref().zip(point).and_then(|(regions, point)| regions.of(point));
        if let Some(known) = region.and_then(|region| self.by_region[region].clone()) {
            return Ok(&self.remembered[known]);
        }
        self.search(base, point)?;
        if let Some(region) = region {
            self.by_region[region] = Some(self.remembered.len()..self.remembered.len() + self.matches.len());
            self.remembered.extend(&self.matches);
        }
        Ok(&self.matches)
    }

    /// The point that `base` is, if it is one. Makes the regions once there have been enough.
    fn single_point(&mut self, base: &Record) -> Option<Point> {
        let (&[point], 1) = (&base.geometry.points[..], base.geometry.view().vertex_count()) else { return None };
        self.points += 1;
        if self.points == POINTS_BEFORE_REGIONS {
            let geometries = Vec::from_iter(self.order.iter().map(|&index| self.overlay.batch.geometry(index)));
            self.regions = Regions::among(&geometries);
            self.by_region = vec![None; self.regions.as_ref().map_or(0, Regions::count)];
        }
        Some(point)
    }

    fn search(&mut self, base: &Record, point: Option<Point>) -> Result<()> {
        self.candidates.clear();
        if let Some((regions, point)) = self.regions.as_ref().zip(point) {
            self.candidates.extend(regions.near(point));
        } else {
            self.tree.for_each(base.geometry.bounds(), |place| self.candidates.push(place));
            self.candidates.sort_unstable();
        }
        self.candidates.iter_mut().for_each(|place| *place = self.order[*place]);
        self.test.find(base, &self.candidates, &self.overlay, &mut self.matches)
    }
}
