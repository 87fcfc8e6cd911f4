//! The piece of a layer that one task reads, and what the task reports.

use gis_formats::Extent;
use taskbag_sdk::prelude::*;

use crate::tile::Tile;

/// A part of a layer that can be read alone. It lies within one file.
#[derive(Clone, Serialize, Deserialize)]
pub struct Span {
    pub(crate) tile_index: usize,
    /// There is none if the input is a single file.
    pub(crate) tile: Option<Box<Tile>>,
    pub(crate) range: gis_formats::Span,
}

impl Span {
    /// About how many bytes it holds, once they are decompressed.
    pub fn bytes(&self) -> u64 {
        self.range.bytes()
    }

    /// Exactly how many features it holds, the skipped ones included, if the format tells.
    pub fn features(&self) -> Option<u64> {
        self.range.features()
    }

    /// A box around its features, if the file has one.
    pub fn extent(&self) -> Option<Extent> {
        self.range.extent()
    }

    /// A span with no features, to read in place of one whose [`extent`](Self::extent) shows that it is not needed.
    pub fn emptied(&self) -> Self {
        Self { tile_index: self.tile_index, tile: self.tile.clone(), range: gis_formats::Span::empty() }
    }
}

/// What reading a span found, apart from its features. It travels as bytes, so that its serde code is compiled once.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Bytes", try_from = "Bytes")]
pub struct Reading {
    pub(crate) tile_index: usize,
    pub(crate) of_range: gis_formats::Reading,
}

impl From<Reading> for Bytes {
    fn from(Reading { tile_index, of_range }: Reading) -> Self {
        postcard::to_stdvec(&(tile_index, of_range)).expect("a reading can be written to memory").into()
    }
}

impl TryFrom<Bytes> for Reading {
    type Error = postcard::Error;

    fn try_from(bytes: Bytes) -> Result<Self, Self::Error> {
        postcard::from_bytes(&bytes).map(|(tile_index, of_range)| Self { tile_index, of_range })
    }
}

impl Reading {
    /// The names of the fields that the span's values refer to by index.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &str> {
        self.of_range.fields()
    }
}

/// What a task made of one span.
#[derive(Serialize, Deserialize)]
pub struct SpanRead<T> {
    /// What the file's reader saw.
    pub reading: Reading,
    /// What the plugin kept.
    pub kept: T,
}
