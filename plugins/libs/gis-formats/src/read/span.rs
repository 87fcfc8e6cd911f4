//! Ranges of a file, and the check that reading them separately gave the same as reading the whole.
//!
//! In a text format, only the first span knows where its first feature starts. The others guess, by searching for what
//! a start looks like. Each span reads past its end to the next such start, and so learns where its successor should
//! have begun. Where the two disagree, the successor is read again from the true place.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::column::Column;
use super::contents::Contents;
use super::indexed::Block;
use super::link_report::LinkReport;
use crate::error::{ContentError, ReadError};
use crate::model::extent::Extent;

/// A part of a file that can be read alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// In bytes for a text format, and in the format's own units for an indexed one.
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// Where its first feature starts, if that need not be guessed.
    pub(crate) known_start: Option<Position>,
    bytes: u64,
    features: Option<u64>,
    extent: Option<Extent>,
}

impl Span {
    pub(crate) fn of_text(start: u64, end: u64, known_start: Option<Position>) -> Self {
        Self { start, end, known_start, bytes: end - start, features: None, extent: None }
    }

    pub(crate) fn of_block(block: &Block) -> Self {
        let features = block.is_count_exact.then_some(block.features);
        let extent = block.bounds.map(Extent::from);
        Self { start: block.range.start, end: block.range.end, known_start: None, bytes: block.bytes, features, extent }
    }

    /// About how many bytes the span holds, once they are decompressed.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Exactly how many features it holds, the skipped ones included, if the format tells.
    pub fn features(&self) -> Option<u64> {
        self.features
    }

    /// A box around its features, if the file has one.
    pub fn extent(&self) -> Option<Extent> {
        self.extent
    }

    /// The span of an indexed file that has no features. Its reading can stand for that of a span that is left unread.
    pub fn empty() -> Self {
        Self::of_block(&Block::empty())
    }

    /// Whether to stop at an offset between features. `is_guessable` says that the next span could find it.
    pub(crate) fn stops_at(&self, offset: u64, is_guessable: bool) -> bool {
        // If later features start differently, none is guessable. One span must still not read the rest of the file.
        offset >= if is_guessable { self.end } else { self.end.saturating_add(self.bytes()) }
    }
}

/// An offset between features, with the context that a reader needs to continue from there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Position {
    pub offset: u64,
    /// In GML, the elements around this offset, outermost first.
    pub open_elements: Vec<String>,
    /// In GML, the system that the collection last named. Empty if it has named none.
    pub srs_name: String,
}

impl Position {
    pub const END: Self = Self::at(u64::MAX);

    pub const fn at(offset: u64) -> Self {
        Self { offset, open_elements: Vec::new(), srs_name: String::new() }
    }
}

/// What reading a span found, apart from its features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub(crate) span: Span,
    /// `None` if no feature seemed to start in the span.
    pub(crate) began: Option<Position>,
    pub(crate) ended: Result<Position, ContentError>,
    pub(crate) columns: Vec<Column>,
    pub(crate) warnings: BTreeSet<String>,
    pub(crate) links: LinkReport,
}

impl Reading {
    /// The names of the fields that the span's values refer to by index.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }
}

/// Whether the readings of all spans cover the file exactly.
#[derive(Clone, Debug, PartialEq)]
pub enum Combined {
    /// They do.
    Complete(Contents),
    /// One started at a wrong place. Discard its features, read `span` instead, and check again.
    Reread {
        /// Which reading.
        index: usize,
        /// The span, now with its true start.
        span: Span,
    },
}

/// The first reading that did not begin where those before it ended, and the span to read for it.
pub(crate) fn first_gap(readings: &[Reading]) -> Result<Option<(usize, Span)>, ReadError> {
    let mut reached: Option<&Position> = None;
    for (index, reading) in readings.iter().enumerate() {
        if let Some(position) = reached {
            match &reading.began {
                None if position.offset >= reading.span.end => continue,
                Some(began) if began == position => {}
                _ => return Ok(Some((index, Span { known_start: Some(position.clone()), ..reading.span.clone() }))),
            }
        }
        reached = Some(reading.ended.as_ref().map_err(|error| ReadError::Content(error.clone()))?);
    }
    Ok(None)
}
