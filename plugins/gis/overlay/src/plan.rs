//! Lists the passes that an operation needs, and cuts each into units of work.

use gis_toolkit::plan::{Pairing, Region, Unit, units};
use gis_toolkit::store::Catalog;
use taskbag_sdk::prelude::*;

use crate::options::{Operation, Overlay};
use crate::output::Layout;
use crate::side::{Both, Side};

/// One pass over the features of a layer, which are then called subjects. The features of the other layer whose boxes
/// meet a subject's are its candidates.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Pass {
    /// Cuts each subject by the other layer, and keeps the pieces that it shares, its remainder, or both.
    Cut { side: Side, shared: bool, remainder: bool },
    /// Keeps the part of each base feature that is inside the overlay, as one piece.
    Inside,
    /// Tests each base feature against the overlay's.
    Join,
}

/// Some subjects of a pass, with their candidates.
#[derive(Clone, Serialize, Deserialize)]
pub struct WorkUnit {
    pub pass: Pass,
    pub features: Unit,
}

impl Pass {
    pub fn all(options: &Overlay) -> Vec<Self> {
        let op = options.op;
        let mut passes = vec![match op {
            Operation::Join => Self::Join,
            Operation::Clip => Self::Inside,
            _ => Self::Cut { side: Side::Base, shared: op.keeps_shared(), remainder: op.keeps_remainder(Side::Base) },
        }];
        if op.keeps_remainder(Side::Overlay) {
            passes.push(Self::Cut { side: Side::Overlay, shared: false, remainder: true });
        }
        passes
    }

    /// The layer of the subjects.
    pub fn side(self) -> Side {
        match self {
            Self::Cut { side, .. } => side,
            Self::Inside | Self::Join => Side::Base,
        }
    }

    pub fn keeps_remainder(self) -> bool {
        matches!(self, Self::Cut { remainder: true, .. })
    }
}

impl WorkUnit {
    /// A unit for each slice of the candidates. This one is left with none.
    pub fn take_slices(&mut self) -> Vec<Self> {
        let slices = std::mem::take(&mut self.features.slices);
        let cost = self.features.cost / slices.len() as u64;
        let unit = |slice| Self { features: Unit { slices: vec![slice], cost, ..self.features.clone() }, ..*self };
        slices.into_iter().map(unit).collect()
    }
}

/// What is needed to plan any region.
#[derive(Serialize, Deserialize)]
pub struct Planner {
    pub catalogs: Both<Catalog>,
    /// The cost to aim at in each unit.
    pub budget: u64,
    pub layout: Blob,
}

impl Planner {
    /// Cuts a pass over one region into units.
    pub fn units(&self, options: &Overlay, pass: Pass, region: Region) -> Result<Vec<WorkUnit>> {
        let pairing = if options.tests_all_pairs() {
            Pairing::All
        } else if options.needs_only_parts() {
            Pairing::NearbyParts
        } else {
            Pairing::Nearby
        };
        let mut reach = if options.distance.is_some() { Layout::load(&self.layout)?.reach(options)? } else { None };
        let catalogs = [&self.catalogs[pass.side()], &self.catalogs[pass.side().other()]];
        let mut units = units(catalogs, region, pairing, reach.as_mut(), self.budget)?;
        units.retain(|unit| unit.has_candidates || pass.keeps_remainder());
        Ok(units.into_iter().map(|features| WorkUnit { pass, features }).collect())
    }
}
