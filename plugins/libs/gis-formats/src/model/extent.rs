//! A bounding box that can be serialized.

use std::fmt;

use serde::{Deserialize, Serialize};
use taskbag_clipper::Bounds;

/// The minimum x and y and the maximum x and y of some features, or nothing if there are none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Extent(Option<[f64; 4]>);

impl Extent {
    /// The box itself.
    #[inline]
    pub fn bounds(self) -> Bounds {
        self.0.map_or(Bounds::EMPTY, |[left, bottom, right, top]| Bounds { min: [left, bottom], max: [right, top] })
    }

    /// Grows to hold `bounds`.
    #[inline]
    pub fn include(&mut self, bounds: Bounds) {
        *self = self.bounds().union(bounds).into();
    }
}

impl From<Bounds> for Extent {
    #[inline]
    fn from(bounds @ Bounds { min, max }: Bounds) -> Self {
        Self((!bounds.is_empty()).then_some([min[0], min[1], max[0], max[1]]))
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Some([left, bottom, right, top]) => write!(formatter, "({left}, {bottom}) to ({right}, {top})"),
            None => formatter.write_str("nothing"),
        }
    }
}
