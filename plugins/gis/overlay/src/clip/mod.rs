//! Fetches the features of a unit of work, pairs them, and clips or tests each pair.

mod batch;
mod engine;
mod join;
mod passes;
mod regions;
mod streamed;
mod uncovered;
mod work;

pub use uncovered::measure_uncovered;
pub use work::{SliceOutput, Work};
