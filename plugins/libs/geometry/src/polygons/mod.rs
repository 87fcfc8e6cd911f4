//! Boolean operations on valid polygons. Input vertices keep their exact coordinates.

mod clip;
mod shared_edges;
mod slivers;
mod stack;
mod stops;
mod surroundings;
mod union;
mod walk;

pub use clip::{clip, crop, difference, intersection};
pub use union::union;
