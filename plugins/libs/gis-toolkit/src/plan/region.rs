//! Divides the plane into regions of about equally many features, so that several tasks can plan at once.

use taskbag_clipper::{Bounds, Point};
use taskbag_sdk::prelude::*;

use crate::store::SamplePoint;

/// Fewer would say too little about where the features are.
const SAMPLES_PER_REGION: usize = 32;
/// Each region's last unit of work is only partly full, so a region should have several.
const UNITS_PER_REGION: u64 = 8;

/// A box that includes its minimum sides and not its maximum ones. A feature belongs to the region with its centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Region {
    min: Point,
    max: Point,
}

impl Region {
    /// The whole plane.
    pub const EVERYWHERE: Self = Self { min: [f64::MIN; 2], max: [f64::MAX; 2] };

    /// The region with all its sides.
    pub fn bounds(self) -> Bounds {
        Bounds { min: self.min, max: self.max }
    }

    /// Whether a feature with this centre belongs to it.
    pub fn holds(self, point: Point) -> bool {
        (0..2).all(|axis| (self.min[axis]..self.max[axis]).contains(&point[axis]))
    }

    /// Regions for about `tasks` units of work, which hold every point once. The order of the samples does not matter.
    pub fn cover(mut samples: Vec<SamplePoint>, tasks: u64) -> Vec<Self> {
        let wanted = tasks.div_ceil(UNITS_PER_REGION) as usize;
        let count = (samples.len() / SAMPLES_PER_REGION).min(wanted).max(1);
        let parts = Self::EVERYWHERE.divide(&mut samples, count, |sample| sample.map(f64::from));
        parts.into_iter().map(|(region, _)| region).collect()
    }

    /// Returns `count` parts with about equally many `items` each. There must be at least `count` items.
    pub fn divide<T>(self, items: &mut [T], count: usize, place: fn(&T) -> Point) -> Vec<(Self, &[T])> {
        if count == 1 {
            return vec![(self, items)];
        }
        let Bounds { min, max } = items.iter().map(place).map(Bounds::at).fold(Bounds::EMPTY, Bounds::union);
        let axis = usize::from(max[1] - min[1] > max[0] - min[0]);
        let cut = (items.len() as u64 * (count / 2) as u64 / count as u64) as usize;
        let order = |a: Point, b: Point| a[axis].total_cmp(&b[axis]).then(a[1 - axis].total_cmp(&b[1 - axis]));
        let border = place(items.select_nth_unstable_by(cut, |a, b| order(place(a), place(b))).1)[axis];
        let ((below, above), mut low, mut high) = (items.split_at_mut(cut), self, self);
        (low.max[axis], high.min[axis]) = (border, border);
        [low.divide(below, count / 2, place), high.divide(above, count - count / 2, place)].concat()
    }
}

#[cfg(test)]
mod tests {
    use taskbag_sdk::Rng;

    use super::*;

    #[test]
    fn every_point_is_in_one_region_whatever_the_order_of_the_samples() {
        let mut rng = Rng::with_seed(1);
        // On the coarser grids many samples lie on borders, or on one another.
        for side in [1, 3, 10_000] {
            let mut samples: Vec<_> = (0..700).map(|_| [(); 2].map(|()| f32::from(rng.u16(..side)))).collect();
            let regions = Region::cover(samples.clone(), 13 * UNITS_PER_REGION);
            let holders = |point| regions.iter().filter(|region| region.holds(point)).count();
            assert!(samples.iter().chain(&[[f32::MIN, f32::MAX]]).all(|point| holders(point.map(f64::from)) == 1));
            let held = |region: &Region| samples.iter().filter(|point| region.holds(point.map(f64::from))).count();
            assert!(side < 100 || regions.iter().all(|region| (50..58).contains(&held(region))));
            rng.shuffle(&mut samples);
            assert_eq!((Region::cover(samples, 13 * UNITS_PER_REGION), regions.len()), (regions, 13));
        }
    }
}
