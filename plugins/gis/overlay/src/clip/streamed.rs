//! Finds the matches of each feature of a streamed base, in an overlay that is held whole.

use std::cell::OnceCell;

use geometry::BoxTree;
use gis_toolkit::Record;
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
    regions: OnceCell<Option<Regions>>,
    /// The matches of each region in which a point has been tested.
    by_region: Vec<Option<Vec<usize>>>,
    /// These two are kept for their memory.
    candidates: Vec<usize>,
    matches: Vec<usize>,
}

impl<'a> Matcher<'a> {
    /// `test` must not be one of distance, which differs within a region.
    pub fn new(test: Test, overlay: &'a Batch, order: Vec<usize>) -> Self {
        let (tree, overlay) = (overlay.tree(&order), PreparedBatch::new(overlay));
        let (points, regions, by_region, candidates, matches) = Default::default();
        Self { test, overlay, order, tree, points, regions, by_region, candidates, matches }
    }

    /// The indices of the overlay's features that pass the test with `base`, in the order of their file.
    pub fn find(&mut self, base: &Record) -> Result<&[usize]> {
        let Some(region) = self.region_of(base) else {
            self.search(base)?;
            return Ok(&self.matches);
        };
        if self.by_region[region].is_none() {
            self.search(base)?;
        }
        Ok(self.by_region[region].get_or_insert_with(|| self.matches.clone()))
    }

    fn region_of(&mut self, base: &Record) -> Option<usize> {
        let (&[point], 1) = (&base.geometry.points[..], base.geometry.view().vertex_count()) else { return None };
        self.points += 1;
        if self.points < POINTS_BEFORE_REGIONS {
            return None;
        }
        let geometries = || Vec::from_iter(self.order.iter().map(|&index| self.overlay.batch.geometry(index)));
        let regions = self.regions.get_or_init(|| Regions::among(&geometries())).as_ref()?;
        self.by_region.resize(regions.count(), None);
        regions.of(point)
    }

    fn search(&mut self, base: &Record) -> Result<()> {
        self.candidates.clear();
        self.tree.for_each(base.geometry.bounds(), |place| self.candidates.push(place));
        self.candidates.sort_unstable();
        self.candidates.iter_mut().for_each(|place| *place = self.order[*place]);
        self.test.find(base, &self.candidates, &self.overlay, &mut self.matches)
    }
}
