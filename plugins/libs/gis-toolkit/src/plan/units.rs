//! Pairs the features of one region with those of another layer that they may meet.

use gis_input::Extent;
use reproject::Reach;
use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

use super::cut::{Cut, Pairing, cut};
use super::region::Region;
use crate::store::{Catalog, Selection};

/// Some features of one layer, called subjects, with the features of the other that they may meet, called candidates.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    /// The subjects.
    pub subjects: Selection,
    /// How many there are.
    pub subject_count: u64,
    /// Holds them.
    pub extent: Extent,
    /// The candidates. There are several slices only for a single heavy subject: one with too many for one task.
    pub slices: Vec<Selection>,
    /// Whether there are any.
    pub has_candidates: bool,
    /// The work, counted in vertices.
    pub cost: u64,
}

/// Cuts the subjects in `region` into units that cost about `budget`. With a `reach`, their boxes are grown by it.
pub fn units(
    [subjects, others]: [&Catalog; 2],
    region: Region,
    pairing: Pairing,
    reach: Option<&mut Reach>,
    budget: u64,
) -> Result<Vec<Unit>> {
    let mut subjects = subjects.index(region.bounds(), |bounds| region.holds(bounds.center()))?;
    if let Some(reach) = reach {
        subjects.entries.iter_mut().for_each(|entry| entry.set_bounds(reach.around(entry.bounds())));
    }
    let window = if pairing == Pairing::All { Region::EVERYWHERE.bounds() } else { subjects.bounds() };
    let others = others.index(window, |_| true)?;
    let unit = |cut: Cut| Unit {
        subject_count: cut.subjects.len() as u64,
        extent: cut
            .subjects
            .iter()
            .map(|&index| subjects.entries[index].bounds())
            .fold(Bounds::EMPTY, Bounds::union)
            .into(),
        subjects: subjects.select(cut.subjects),
        has_candidates: cut.slices.iter().any(|slice| !slice.is_empty()),
        slices: cut.slices.into_iter().map(|slice| others.select(slice)).collect(),
        cost: cut.cost,
    };
    Ok(cut(&subjects.entries, &others.entries, pairing, budget).into_iter().map(unit).collect())
}
