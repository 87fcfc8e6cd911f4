//! Cuts a pass over one layer into units of about equal cost, from boxes and vertex counts alone.
//!
//! Costs are counted in vertices. Nothing here depends on the pool, or on where the files were cut for reading.

use std::mem::take;

use geometry::BoxTree;
use gis_input::Extent;
use taskbag_clipper::Bounds;

use super::load::Load;
use crate::store::Entry;

/// Subjects, and the features of the other layer that they may meet. Both are indices of entries.
#[derive(Debug, PartialEq)]
pub struct Cut {
    pub subjects: Vec<usize>,
    /// More than one only for a single subject that is too heavy for one task.
    pub slices: Vec<Vec<usize>>,
    pub cost: u64,
}

/// Which features of the other layer a subject needs.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairing {
    /// Those whose boxes meet its own.
    Nearby,
    /// The same, and of large polygons only the parts near it.
    NearbyParts,
    /// Those nearby that come later in [`Entry::size_order`].
    Larger,
    /// All of them.
    All,
}

/// Walks along the curve, and ends a unit whenever it is full.
pub fn cut(subjects: &[Entry], others: &[Entry], pairing: Pairing, budget: u64) -> Vec<Cut> {
    let tree = BoxTree::new(others.iter().map(Entry::bounds).collect());
    let mut cutter = Cutter::new(others, pairing, budget);
    let mut candidates = if pairing == Pairing::All { (0..others.len()).collect() } else { Vec::new() };
    let mut order: Vec<_> = (0..subjects.len()).collect();
    sort_along_curve(&mut order, subjects);
    for index in order {
        if pairing != Pairing::All {
            candidates.clear();
            tree.for_each(subjects[index].bounds(), |other| candidates.push(other));
        }
        if pairing == Pairing::Larger {
            let own = subjects[index].size_order();
            candidates.retain(|&other| others[other].size_order() > own);
        }
        cutter.add(index, &subjects[index], &mut candidates);
    }
    cutter.end_unit();
    cutter.cuts
}

fn sort_along_curve(indices: &mut [usize], entries: &[Entry]) {
    // Each chunk is already sorted, and a stable sort merges such runs quickly.
    indices.sort_by_key(|&index| (entries[index].key, entries[index].row));
}

struct Cutter<'a> {
    others: &'a [Entry],
    pairing: Pairing,
    budget: u64,
    cuts: Vec<Cut>,
    unit: OpenUnit,
    is_held: Vec<bool>,
}

/// The unit that is being filled.
#[derive(Default)]
struct OpenUnit {
    subjects: Vec<usize>,
    extent: Extent,
    held: Vec<usize>,
    /// Those that are in sections. How much of them is held grows with the extent, so `load` leaves them out.
    sectioned: Vec<usize>,
    load: Load,
}

impl<'a> Cutter<'a> {
    fn new(others: &'a [Entry], pairing: Pairing, budget: u64) -> Self {
        let is_held = vec![false; others.len()];
        Self { others, pairing, budget, cuts: Vec::new(), unit: OpenUnit::default(), is_held }
    }

    fn add(&mut self, index: usize, subject: &Entry, candidates: &mut [usize]) {
        let mut alone = Load::of(subject);
        candidates.iter().for_each(|&other| self.add_candidate(&mut alone, subject, other));
        if alone.exceeds(2 * self.budget) {
            self.end_unit();
            return self.slice(index, subject, candidates);
        }
        // End the unit before or after this subject, whichever leaves it nearer its budget.
        let new = candidates.iter().filter(|&&other| self.others[other].sections > 0 && !self.is_held[other]);
        let mut halfway = self.load(self.unit.extent.bounds().union(subject.bounds()), new);
        halfway.work += alone.work / 2;
        if halfway.exceeds(self.budget) {
            self.end_unit();
        }
        let unit = &mut self.unit;
        unit.subjects.push(index);
        unit.extent.include(subject.bounds());
        unit.load.work += alone.work;
        unit.load.hold(subject, None);
        for &other in &*candidates {
            if !std::mem::replace(&mut self.is_held[other], true) {
                unit.held.push(other);
                match &self.others[other] {
                    whole @ Entry { sections: 0, .. } => unit.load.hold(whole, None),
                    _ => unit.sectioned.push(other),
                }
            }
        }
    }

    fn add_candidate(&self, load: &mut Load, subject: &Entry, other: usize) {
        load.add_pair(subject, &self.others[other]);
        load.hold(&self.others[other], self.window(subject.bounds()));
    }

    /// The load of the open unit, if its subjects had these bounds and it held `more` candidates.
    fn load<'i>(&'i self, bounds: Bounds, more: impl Iterator<Item = &'i usize>) -> Load {
        let mut load = self.unit.load;
        self.unit.sectioned.iter().chain(more).for_each(|&other| load.hold(&self.others[other], self.window(bounds)));
        load
    }

    fn window(&self, subjects: Bounds) -> Option<Bounds> {
        (self.pairing == Pairing::NearbyParts).then_some(subjects)
    }

    fn end_unit(&mut self) {
        let cost = self.load(self.unit.extent.bounds(), [].iter()).cost();
        let OpenUnit { subjects, held, .. } = take(&mut self.unit);
        if !subjects.is_empty() {
            held.iter().for_each(|&other| self.is_held[other] = false);
            self.cuts.push(Cut { subjects, slices: vec![held], cost });
        }
    }

    /// Divides a heavy subject's candidates into compact slices.
    fn slice(&mut self, index: usize, subject: &Entry, candidates: &mut [usize]) {
        sort_along_curve(candidates, self.others);
        let mut cut = Cut { subjects: vec![index], slices: Vec::new(), cost: 0 };
        let (mut load, mut start) = (Load::of(subject), 0);
        for (place, &other) in candidates.iter().enumerate() {
            self.add_candidate(&mut load, subject, other);
            if load.exceeds(self.budget) || place + 1 == candidates.len() {
                cut.slices.push(candidates[start..=place].to_vec());
                cut.cost += load.cost();
                (load, start) = (Load::of(subject), place + 1);
            }
        }
        self.cuts.push(cut);
    }
}

#[cfg(test)]
mod tests {
    use taskbag_sdk::Rng;

    use super::*;
    use crate::plan::load::{MAX_BUDGET, MAX_LOADED, MIN_BUDGET};
    use crate::store::curve;

    fn square(row: u32, [x, y]: [f32; 2], side: f32, vertices: u32) -> Entry {
        let key = curve::key([x.into(), y.into()]);
        Entry {
            key,
            corners: [x, y, x + side, y + side],
            row,
            vertices,
            sectioned_vertices: 0,
            sections: 0,
            start: 0,
            end: 0,
        }
    }

    fn grid(side: u32) -> Vec<Entry> {
        (0..side * side).map(|row| square(row, [(row % side) as f32, (row / side) as f32], 0.9, 50)).collect()
    }

    #[test]
    fn every_subject_is_in_one_unit_with_all_its_candidates() {
        let mut rng = Rng::with_seed(1);
        let subjects: Vec<_> = (0..500).map(|row| square(row, [rng.f32() * 30.0, rng.f32() * 30.0], 2.0, 9)).collect();
        let others = grid(30);
        let cuts = cut(&subjects, &others, Pairing::Nearby, 5_000);
        assert!(cuts.len() > 10);
        for (index, subject) in subjects.iter().enumerate() {
            let holders: Vec<_> = cuts.iter().filter(|cut| cut.subjects.contains(&index)).collect();
            let meets = |other: &usize| subject.bounds().intersects(others[*other].bounds());
            assert_eq!(holders.len(), 1);
            assert!((0..others.len()).filter(meets).all(|other| holders[0].slices[0].contains(&other)));
        }
    }

    #[test]
    fn a_subject_with_very_many_candidates_is_sliced() {
        let cuts = cut(&[square(0, [0.0, 0.0], 400.0, 1_000_000)], &grid(320), Pairing::Nearby, MAX_BUDGET);
        let [Cut { slices, .. }] = &cuts[..] else { panic!("one subject makes one cut") };
        assert!(slices.iter().all(|slice| slice.len() as u64 * 50 <= MAX_LOADED + 50));
        let mut sliced = slices.concat();
        sliced.sort_unstable();
        assert!(sliced.into_iter().eq(0..320 * 320));
    }

    #[test]
    fn a_huge_candidate_does_not_give_each_subject_a_task() {
        let cuts = cut(&grid(100), &[square(0, [0.0, 0.0], 100.0, 3_000_000)], Pairing::Nearby, MIN_BUDGET);
        assert_eq!(cuts.len(), 1);
    }

    #[test]
    fn subjects_share_out_a_candidate_that_is_in_sections() {
        let coast = Entry { sectioned_vertices: 3_000_000, sections: 12_000, ..square(0, [0.0, 0.0], 10.0, 3_000_000) };
        let cuts = cut(&grid(10), &[coast], Pairing::NearbyParts, 100_000);
        assert!(cuts.len() >= 5 && cuts.iter().all(|cut| cut.cost < 1_500_000), "{cuts:?}");
    }
}
