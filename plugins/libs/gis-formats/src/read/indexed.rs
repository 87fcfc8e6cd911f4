//! What a format implements if its header or index says where its features lie, so that no task has to guess.

use std::ops::{ControlFlow, Range};

use crs::Crs;
use taskbag_clipper::Bounds;

use super::sink::Sink;
use crate::error::ReadError;
use crate::files::Files;
use crate::model::field::Field;

/// What such a format has learned of one layer. It travels to every task, so it must be small.
pub trait IndexedHeader {
    /// The coordinate system that the file names.
    fn crs(&self) -> Option<Crs>;

    /// The fields, whose names must differ. The sink knows them by these indices before `read` is called.
    fn fields(&self) -> Vec<Field>;

    /// Whether every value is of its field's kind, so that the fields are final before any is read.
    fn has_exact_fields(&self) -> bool {
        true
    }

    /// How many places a sample is taken from. Each is the start of a block.
    fn sampled_places(&self) -> u64 {
        16
    }

    /// Cuts the layer into blocks, in order, that each hold about `bytes` once they are decompressed.
    fn blocks(&self, files: &dyn Files, bytes: u64) -> Result<Vec<Block>, ReadError>;

    /// Reads each feature of a block's range into `sink.feature`, and calls `emit`, until that breaks.
    fn read(&self, files: &dyn Files, range: Range<u64>, sink: &mut Sink<'_>, emit: Emit<'_>) -> Result<(), ReadError>;
}

/// Passes the sink's feature on, and clears it for the next.
pub type Emit<'a> = &'a mut dyn FnMut(&mut Sink<'_>) -> ControlFlow<()>;

/// Some consecutive features.
pub struct Block {
    /// In units of the format's choice, such as rows, pages or bytes.
    pub range: Range<u64>,
    /// Estimates of its size once it is decompressed, and of how many features it holds.
    pub bytes: u64,
    pub features: u64,
    pub is_count_exact: bool,
    /// A box around its features, if the file has one.
    pub bounds: Option<Bounds>,
}

impl Block {
    pub fn empty() -> Self {
        Self { range: 0..0, bytes: 0, features: 0, is_count_exact: true, bounds: None }
    }
}
