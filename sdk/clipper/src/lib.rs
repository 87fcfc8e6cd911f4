//! Polygons in flat arrays, and the clipper interface of Taskbag's overlay.

#![warn(missing_docs)]

mod bounds;
mod clipper;
mod error;
mod shape;
mod shapes;

pub use bounds::Bounds;
pub use clipper::{Answers, Clipper, Request};
pub use error::Error;
pub use shape::{Point, PolygonRef, Shape, ShapeRef, signed_area};
pub use shapes::Shapes;
