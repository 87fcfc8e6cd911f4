//! Points, lines and polygons: validity, repair, predicates and boolean operations, in the plane.
//!
//! Every decision is made with exact orientation tests. Only the points where edges cross are rounded.

#![warn(missing_docs)]

mod box_tree;
mod engine;
mod mixed;
mod model;
mod node;
pub mod polygons;
mod predicate;
mod prepared;
mod repair;
mod ring;
mod run_index;
pub mod segment;
mod star;
mod validity;

pub use box_tree::BoxTree;
pub use engine::{Operation, Path, combine, paths};
pub use mixed::{
    PreparedGeometry, Stretch, clip, difference, intersection, join_stretches, mend_geometry, union, validate_geometry,
};
pub use model::{Dimension, Geometry, GeometryRef, GeometryType, GeometryTypes, Lines, LinesRef};
pub use predicate::{Predicate, interiors_meet};
pub use prepared::{Location, Prepared};
pub use repair::{mend, repair};
pub use ring::{Ring, is_anticlockwise};
pub use validity::{Flaw, Invalid, MAX_COORDINATE, validate};
