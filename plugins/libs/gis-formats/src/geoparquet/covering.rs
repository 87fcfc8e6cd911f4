//! Finds a box around the features of a row group, from the statistics in the footer.

use parquet::file::metadata::RowGroupMetaData;
use parquet::file::statistics::Statistics;
use parquet::schema::types::SchemaDescriptor;
use serde::{Deserialize, Serialize};
use taskbag_clipper::Bounds;

use super::geo_metadata::{GeoColumn, SIDES};

/// The indices of the columns that hold the [`SIDES`] of each geometry's box.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Covering(pub [usize; 4]);

impl Covering {
    pub fn of(geometry: &GeoColumn, schema: &SchemaDescriptor) -> Option<Self> {
        let [left, bottom, right, top] = SIDES.map(|side| {
            let path = geometry.side_path(side)?;
            schema.columns().iter().position(|column| column.path().parts() == path)
        });
        Some(Self([left?, bottom?, right?, top?]))
    }

    /// Gives `None` if the row group lacks the statistics, or if they make no box.
    pub fn bounds(self, group: &RowGroupMetaData) -> Option<Bounds> {
        let [left, bottom, right, top] = self.0.map(|column| extremes(group.columns().get(column)?.statistics()?));
        // A box that crosses the antimeridian has its right side to the left of the other.
        let range = |[least, greatest_start]: [f64; 2], [least_end, greatest]: [f64; 2]| {
            (least <= least_end && greatest_start <= greatest).then_some((least, greatest))
        };
        let ((left, right), (bottom, top)) = (range(left?, right?)?, range(bottom?, top?)?);
        // A writer may have rounded the sides to the nearest number of 32 bits, and not outwards.
        let min = [left, bottom].map(|side| f64::from((side as f32).next_down()));
        let max = [right, top].map(|side| f64::from((side as f32).next_up()));
        Some(Bounds { min, max }).filter(|bounds| !bounds.is_empty())
    }
}

fn extremes(statistics: &Statistics) -> Option<[f64; 2]> {
    let extremes = match statistics {
        Statistics::Float(of) => [*of.min_opt()?, *of.max_opt()?].map(f64::from),
        Statistics::Double(of) => [*of.min_opt()?, *of.max_opt()?],
        _ => return None,
    };
    extremes.iter().all(|number| number.is_finite()).then_some(extremes)
}
