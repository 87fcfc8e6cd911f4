//! The general engine: boolean operations on any rings.

mod arcs;
mod combine;
mod exact;
mod grid;
mod nesting;
mod noding;
mod operation;
mod snapped;

pub(crate) use arcs::Arcs;
pub use combine::{combine, paths};
pub(crate) use nesting::nest;
pub use operation::{Operation, Path};
