//! Reads one or two layers into valid features in one coordinate system.
//!
//! 1. A task for each of [`Opening::all`] calls [`Opening::run`], and their join [`Layers::open`]. If there are none, the
//!    first task can call that itself.
//! 2. If there are [`Layers::surveys`], a task for each calls [`Layer::survey`], and their join [`Layers::settle`].
//! 3. A task for each of [`Layers::reads`] calls [`Layer::store`], and their join [`Layers::collect`].
//! 4. If no layer is streamed, that join calls [`Layers::review`].
//! 5. A streamed layer is not stored. A task for each of its [`Layers::segments`] calls [`Layer::stream`], and their join
//!    [`Layers::review_streamed`].

mod axes;
mod checks;
mod cleaner;
mod info;
mod layer;
mod layers;
mod opening;
mod stats;
mod systems;

pub(crate) use info::values_by_field;
pub use info::{LayerInfo, find_fields};
pub use layer::{Layer, LayerRead, Segment, StoredSpan, StreamedSpan, SurveyedSpan};
pub use layers::Layers;
pub use opening::{Opened, Opening};
pub use stats::LayerStats;
