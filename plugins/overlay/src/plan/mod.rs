//! The second phase: decides from boxes alone which task clips what.

mod catalog;
mod cut;
mod warnings;

use crs::AreaMeter;
use taskbag_sdk::prelude::*;

use self::catalog::Catalog;
pub use self::catalog::Selection;
use self::cut::Reach;
use crate::assemble::Assembly;
use crate::options::{Operation, Predicate, Strategy};
use crate::output::Layout;
use crate::read::{Layer, Read};
use crate::side::{Both, Side};
use crate::{Overlay, Step};

/// `--predicate disjoint` makes a row for nearly every pair of features.
const MOST_DISJOINT_PAIRS: u64 = 100_000_000;

/// One walk over the features of a layer, which are then called subjects.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Pass {
    /// Cuts each subject by the other layer, into the pieces that it shares, the remainder, or both.
    Clip { side: Side, shared: bool, remainder: bool },
    /// Tests each base feature against the overlay's.
    Join,
    /// Measures where a layer's features overlap one another.
    Overlaps(Side),
}

/// Some subjects of a pass, with the features that they may meet.
#[derive(Clone, Serialize, Deserialize)]
pub struct Share {
    pub pass: Pass,
    pub subjects: Selection,
    /// More than one only for a single subject that is too heavy for one task.
    pub slices: Vec<Selection>,
    pub cost: u64,
}

impl Pass {
    fn all(options: &Overlay) -> Vec<Self> {
        let op = options.op;
        let mut passes = vec![match op {
            Operation::Join => Self::Join,
            _ => Self::Clip { side: Side::Base, shared: op.keeps_shared(), remainder: op.keeps_remainder(Side::Base) },
        }];
        if op.keeps_remainder(Side::Overlay) {
            passes.push(Self::Clip { side: Side::Overlay, shared: false, remainder: true });
        }
        if options.area_csv.is_some() {
            passes.extend(op.sides().iter().copied().map(Self::Overlaps));
        }
        passes
    }

    /// The layers of the subjects and of their candidates.
    pub fn sides(self) -> (Side, Side) {
        match self {
            Self::Clip { side, .. } => (side, side.other()),
            Self::Join => (Side::Base, Side::Overlay),
            Self::Overlaps(side) => (side, side),
        }
    }

    pub fn keeps_remainder(self) -> bool {
        matches!(self, Self::Clip { remainder: true, .. })
    }
}

/// `reads` holds what was made of each span of the base, and then of the overlay.
pub fn run(
    options: &Overlay,
    layers: &Both<Layer>,
    mut reads: impl Iterator<Item = Result<Read>>,
    task: &Task<Step>,
) -> Result<()> {
    let catalogs = Both::try_from_fn(|side| Catalog::settle(&layers[side], &mut reads))?;
    warnings::about_layers(layers, &catalogs)?;
    let censuses = Both { base: catalogs.base.census.clone(), overlay: catalogs.overlay.census.clone() };
    let crs = layers.base.source.crs().or(layers.overlay.source.crs()).cloned();
    if options.measures_area() {
        match &crs {
            Some(crs) => {
                drop(AreaMeter::new(crs).context("areas in square metres need a known system: use --base-crs")?)
            }
            None => warn("neither layer names a coordinate system, so areas take their unit to be the metre"),
        }
    }
    let fields = Both { base: &catalogs.base.fields[..], overlay: &catalogs.overlay.fields[..] };
    let layout = Layout::new(options, fields, crs, &censuses)?;
    layout.writer(options)?.warnings().iter().for_each(warn);
    let layout = layout.store()?;

    let mut for_ranks = Vec::new();
    for pass in Pass::all(options) {
        let shares = shares(options, pass, &catalogs)?;
        match options.strategy {
            Strategy::Static => deal_equal_counts(shares, options.static_shares, &layout, task)?,
            Strategy::Dynamic | Strategy::Centralized => deal_by_cost(shares, &layout, task)?,
            Strategy::Mpi => for_ranks.extend(shares.into_iter().map(|(share, _)| share)),
        }
    }
    if options.strategy == Strategy::Mpi {
        crate::clip::ranks::deal(for_ranks, options.ranks, &layout, task)?;
    }
    task.phase("assemble").join(Step::Assemble(Assembly { layout, censuses }.into()))
}

/// Cuts a pass into shares, and counts the subjects of each.
fn shares(options: &Overlay, pass: Pass, catalogs: &Both<Catalog>) -> Result<Vec<(Share, usize)>> {
    let (subjects, others) = (&catalogs[pass.sides().0], &catalogs[pass.sides().1]);
    let mut reach = Reach::Nearby;
    if matches!(pass, Pass::Join) && options.predicate == Some(Predicate::Disjoint) {
        let pairs = subjects.entries.len() as u64 * others.entries.len() as u64;
        ensure!(
            pairs <= MOST_DISJOINT_PAIRS,
            "--predicate disjoint would test {pairs} pairs and write most of them, and the limit is \
             {MOST_DISJOINT_PAIRS}: use smaller layers"
        );
        reach = Reach::Everything;
    }
    let budget = cut::budget(&catalogs.base.entries, &catalogs.overlay.entries);
    let mut cuts = cut::cut(&subjects.entries, &others.entries, reach, budget);
    cuts.retain(|cut| pass.keeps_remainder() || cut.slices.iter().any(|slice| !slice.is_empty()));
    let share = |cut: cut::Cut| {
        let (count, slices) = (cut.subjects.len(), cut.slices.into_iter().map(|slice| others.select(slice)).collect());
        (Share { pass, subjects: subjects.select(cut.subjects), slices, cost: cut.cost }, count)
    };
    Ok(cuts.into_iter().map(share).collect())
}

fn deal_by_cost(shares: Vec<(Share, usize)>, layout: &Blob, task: &Task<Step>) -> Result<()> {
    shares.into_iter().try_for_each(|(share, _)| {
        let spawner = task.phase("clip").cost(share.cost as f64);
        spawner.spawn(match share.slices.len() {
            1 => Step::Clip(layout.clone(), vec![share]),
            _ => Step::Spread(layout.clone(), share),
        })
    })
}

fn deal_equal_counts(shares: Vec<(Share, usize)>, hands: usize, layout: &Blob, task: &Task<Step>) -> Result<()> {
    let total: u64 = shares.iter().map(|(_, count)| *count as u64).sum();
    let (mut dealt, mut hands_of_shares) = (0, vec![Vec::new(); hands]);
    for (share, count) in shares {
        hands_of_shares[(dealt * hands as u64 / total) as usize].push(share);
        dealt += count as u64;
    }
    hands_of_shares.retain(|hand| !hand.is_empty());
    hands_of_shares.into_iter().try_for_each(|hand| task.phase("clip").spawn(Step::Clip(layout.clone(), hand)))
}
