//! What was found in a layer.

use geometry::GeometryTypes;
use gis_input::{Extent, Findings};
use taskbag_sdk::prelude::*;

/// What was found in a span, or in a whole file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LayerStats {
    /// How many features there were, those that were skipped, filtered or passed over included.
    pub read: u32,
    /// How many the filter left out.
    pub filtered: u32,
    /// How many were passed over, because their file's own boxes show that they meet nothing. The extents hold
    /// those boxes.
    pub passed_over: u32,
    /// The features that were invalid.
    pub repaired: Findings,
    /// The features that could not be used.
    pub skipped: Findings,
    /// The features that reach beyond where the job's system is valid, and lost that part.
    pub outside: Findings,
    /// How many features were passed on.
    pub kept: u32,
    /// Their vertices.
    pub vertices: u64,
    /// The types of their geometries.
    pub types: GeometryTypes,
    /// The box around them.
    pub extent: Extent,
    /// That box before reprojection.
    pub extent_in_file: Extent,
    /// The planar area of their polygons.
    pub area: f64,
}

impl LayerStats {
    /// Adds what was found in the next span.
    pub fn append(&mut self, later: Self) {
        self.repaired.append(later.repaired, self.read);
        self.skipped.append(later.skipped, self.read);
        self.outside.append(later.outside, self.read);
        self.extent.include(later.extent.bounds());
        self.extent_in_file.include(later.extent_in_file.bounds());
        self.types = self.types.union(later.types);
        self.area += later.area;
        self.read += later.read;
        self.filtered += later.filtered;
        self.passed_over += later.passed_over;
        self.kept += later.kept;
        self.vertices += later.vertices;
    }

    /// Where to list a feature that has lost all of its geometry.
    pub(crate) fn lost(&mut self, is_kept: bool) -> &mut Findings {
        if is_kept { &mut self.repaired } else { &mut self.skipped }
    }

    /// The layer's entry in the job's result.
    pub fn to_json(&self) -> Value {
        let Self { read, filtered, passed_over, repaired, skipped, outside, .. } = self;
        json!({
            "read": read,
            "filtered": filtered,
            "passed_over": passed_over,
            "repaired": repaired,
            "skipped": skipped,
            "outside": outside,
        })
    }
}
