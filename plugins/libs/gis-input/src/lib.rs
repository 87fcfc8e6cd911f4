//! A plugin's input file or folder as a layer of features that many tasks read, a span each.

#![warn(missing_docs)]

mod batch;
mod findings;
mod folder;
mod place;
mod sample;
mod source;
mod span;
mod tile;

pub use batch::{Batch, OpenedBatch};
pub use findings::Findings;
pub use gis_formats::Extent;
pub use place::{LONGITUDE_AND_LATITUDE, Placement, is_in_area_of_use, overlap, swap_axes};
pub use source::{Axes, Source};
pub use span::{Reading, Span, SpanRead};
