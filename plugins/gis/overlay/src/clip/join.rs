//! Tests base features against the overlay's, for `--op join`.

use gis_toolkit::Record;
use reproject::{Ground, GroundGeometry};
use taskbag_sdk::prelude::*;

use super::batch::{Batch, PreparedBatch};
use crate::options::Overlay;
use crate::output::{Layout, PartWriter, name_of};
use crate::predicate::Predicate;

pub enum Test {
    Relation(geometry::Predicate),
    /// They are at most so many metres apart.
    Within(Box<Ground>, f64),
}

impl Test {
    pub fn new(options: &Overlay, layout: &Layout) -> Result<Self> {
        Ok(match options.predicate {
            None => Self::Relation(geometry::Predicate::Intersects),
            Some(Predicate::Relation(relation)) => Self::Relation(relation),
            Some(Predicate::Dwithin) => {
                let (crs, metres) = layout.target.crs().zip(options.distance).context("dwithin needs a distance")?;
                Self::Within(Ground::new(crs)?.into(), metres)
            }
        })
    }

    /// Sets `matches` to those of `candidates`, which are indices in `others`, that pass the test with `base`.
    pub fn find(
        &self,
        base: &Record,
        candidates: &[usize],
        others: &PreparedBatch,
        matches: &mut Vec<usize>,
    ) -> Result<()> {
        let own = GroundGeometry::new(base.geometry.view());
        matches.clear();
        for &other in candidates {
            let holds = match self {
                Self::Relation(predicate) => own.prepared().satisfies(*predicate, others.get(other)),
                Self::Within(ground, metres) => {
                    ground.is_within(&own, others.on_ground(other), *metres).with_context(|| {
                        format!("cannot measure from base feature `{}` (check --base-crs)", name_of(base))
                    })?
                }
            };
            matches.extend(holds.then_some(other));
        }
        Ok(())
    }
}

/// Writes a row for `base` with each of `matches`, which are indices in `others`.
pub fn write_rows(base: &Record, matches: &[usize], others: &Batch, out: &mut PartWriter) -> Result<()> {
    matches.iter().try_for_each(|&other| out.pair(base.geometry.view(), base, &others.records[other]))
}
