//! A job's layers, and which tasks must read them.

use std::collections::BTreeSet;
use std::ops::Index;

use crs::Crs;
use gis_input::{Source, Span};
use taskbag_sdk::prelude::*;

use super::layer::{CountedSpan, Layer, LayerRead, Segment, StoredSpan, StreamedSpan, SurveyedSpan};
use super::opening::{self, Opened};
use super::stats::LayerStats;
use super::systems::Systems;
use super::{axes, checks};
use crate::files::Files;

/// A layer is streamed past another only if every task can hold the other. Its file is tested first, and then its
/// vertices, with each feature counted as some more.
const MAX_HELD_BYTES: u64 = 64 << 20;
const MAX_HELD_VERTICES: u64 = 3_000_000;
const VERTICES_PER_HELD_FEATURE: u64 = 30;
/// A task that loads the held layer streams this many times its size, to repay that, unless the tasks would be too few.
const STREAMED_PER_HELD_BYTE: u64 = 3;
const MIN_STREAMING_TASKS: u64 = 8;
/// One task reads a layer just to learn its box only if it is this small, and the other layer that many times as large.
const MAX_MEASURED_BYTES: u64 = 32 << 20;
const MIN_SIZE_RATIO: u64 = 8;

/// The inputs of a job, ready to be read into one system.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layers {
    all: Vec<Layer>,
    systems: Systems,
    /// The size to aim at in each layer's spans.
    span_bytes: Vec<u64>,
    /// The index of the layer that is streamed, and its segments once they are known.
    streamed: Option<usize>,
    segments: Option<Vec<Segment>>,
    /// What the files' readers want the user to know.
    warnings: BTreeSet<String>,
}

impl Index<usize> for Layers {
    type Output = Layer;

    fn index(&self, index: usize) -> &Layer {
        &self.all[index]
    }
}

impl Layers {
    /// Opens the files, to be read by about `tasks` tasks into the system of the first.
    ///
    /// `opened` has the result of each [`Opening`](super::Opening).
    pub fn open(files: &Files, tasks: u64, opened: &mut dyn Iterator<Item = Result<Opened>>) -> Result<Self> {
        let mut sources = opening::sources(files, opened)?;
        let systems = Systems::choose(files, &sources)?;
        axes::decide(files, &mut sources)?;
        let bytes: u64 = sources.iter().map(Source::size).sum::<Result<_>>()?;
        let mut all: Vec<_> =
            sources.into_iter().enumerate().map(|(index, source)| Layer::new(index, source)).collect();
        systems.reproject_second(files, &mut all)?;
        let span_bytes = vec![bytes / tasks; all.len()];
        Ok(Self { all, systems, span_bytes, streamed: None, segments: None, warnings: BTreeSet::new() })
    }

    /// The system that the job is computed in. There is none if the layers with geometry name none.
    pub fn crs(&self) -> Option<&Crs> {
        self.systems.crs.as_ref()
    }

    /// The system of the result, unless the options or its format ask for another.
    pub(crate) fn default_out_crs(&self) -> Option<&Crs> {
        self.systems.default_out_crs.as_ref()
    }

    pub(crate) fn all(&self) -> &[Layer] {
        &self.all
    }

    /// The size of all the files.
    pub fn bytes(&self) -> Result<u64> {
        self.all.iter().map(|layer| layer.source.size()).sum()
    }

    /// Passes on a layer's features that have no geometry, instead of skipping them.
    pub fn keep_empty(&mut self, index: usize) {
        self.all[index].leniency.keeps_empty = true;
    }

    /// Passes on a layer's invalid geometry, instead of repairing it.
    pub fn keep_invalid(&mut self, index: usize) {
        self.all[index].leniency.keeps_invalid = true;
    }

    /// Says that a layer's features are needed only where they meet the box of the other layer. If its file has a box for
    /// each span, the spans that lie elsewhere are then passed over.
    pub fn pass_over_distant(&mut self, files: &Files, index: usize) -> Result<()> {
        let (own, other) = (&self.all[index], &self.all[1 - index]);
        if own.source.declared_extent().is_none() || own.reprojection.is_some() {
            return Ok(());
        }
        let is_cheap = other.source.size()? <= MAX_MEASURED_BYTES.min(own.source.size()? / MIN_SIZE_RATIO);
        let window = match other.source.declared_extent().filter(|_| other.reprojection.is_none()) {
            Some(declared) => declared,
            None if is_cheap => other.measure(files)?,
            None => return Ok(()),
        };
        // A layer that meets the other nowhere is read, since an empty result still declares the type of its geometry.
        let is_near = |span: &Span| span.extent().is_some_and(|extent| extent.bounds().intersects(window.bounds()));
        self.all[index].window = self.spans(index)?.iter().any(is_near).then_some(window);
        Ok(())
    }

    /// Streams a layer instead of storing it, unless there is another that is larger or too large for one task.
    pub fn try_streaming(&mut self, index: usize) -> Result<()> {
        let own = self.all[index].source.size()?;
        let held = self.bytes()? - own;
        if held > own.min(MAX_HELD_BYTES) {
            return Ok(());
        }
        self.streamed = Some(index);
        self.span_bytes[index] =
            self.span_bytes[index].max((STREAMED_PER_HELD_BYTE * held).min(own / MIN_STREAMING_TASKS));
        if self.all[index].fields().is_some() {
            let counted = self.spans(index)?.into_iter().map(|span| span.features().map(|features| (span, features)));
            self.segments = counted.collect::<Option<_>>().map(|counts| self.number(index, counts)).transpose()?;
        }
        Ok(())
    }

    /// The layer that is streamed, if one is.
    pub fn streamed(&self) -> Option<&Layer> {
        self.streamed.map(|index| &self.all[index])
    }

    /// The parts of the streamed layer, in order.
    pub fn segments(&self) -> &[Segment] {
        self.segments.as_deref().filter(|_| self.streamed.is_some()).unwrap_or_default()
    }

    /// The spans that must be surveyed before anything else is read.
    pub fn surveys(&self, files: &Files) -> Result<Vec<(&Layer, Span)>> {
        self.spans_of(self.unsurveyed(files)?)
    }

    /// Takes in the result of each of [`surveys`](Self::surveys), in order.
    pub fn settle(&mut self, files: &Files, results: &mut dyn Iterator<Item = Result<SurveyedSpan>>) -> Result<()> {
        for index in self.unsurveyed(files)? {
            let spans = self.spans(index)?.len();
            let (counts, warnings) = self.all[index].settle(&mut results.take(spans))?;
            self.warnings.extend(warnings);
            if self.streamed == Some(index) {
                self.segments = Some(self.number(index, counts)?);
            }
        }
        Ok(())
    }

    /// The spans that must be stored.
    pub fn reads(&self) -> Result<Vec<(&Layer, Span)>> {
        self.spans_of((0..self.all.len()).filter(|&index| self.streamed != Some(index)).collect())
    }

    /// Takes in the result of each of [`reads`](Self::reads), in order, and returns what is known of each layer.
    ///
    /// Returns `None` if the layers must be read again, because one turned out too large to stream the other past it.
    pub fn collect(
        &mut self,
        files: &Files,
        results: &mut dyn Iterator<Item = Result<StoredSpan>>,
    ) -> Result<Option<Vec<LayerRead>>> {
        let mut reads = Vec::new();
        for (index, layer) in self.all.iter().enumerate() {
            if self.streamed == Some(index) {
                reads.push(LayerRead { fields: layer.fields().unwrap_or_default().to_vec(), ..LayerRead::default() });
                continue;
            }
            let (read, warnings) = layer.collect(files, &mut results.take(self.spans(index)?.len()))?;
            self.warnings.extend(warnings);
            reads.push(read);
        }
        let weight = |read: &LayerRead| read.stats.vertices + VERTICES_PER_HELD_FEATURE * u64::from(read.stats.kept);
        if self.streamed.is_some() && reads.iter().map(weight).sum::<u64>() > MAX_HELD_VERTICES {
            self.streamed = None;
            return Ok(None);
        }
        Ok(Some(reads))
    }

    /// Takes in the result of each of [`segments`](Self::segments), puts their sum in its place in `stats`, and goes on
    /// as [`review`](Self::review).
    pub fn review_streamed(
        &mut self,
        files: &Files,
        spans: Vec<StreamedSpan>,
        stats: &mut [LayerStats],
    ) -> Result<bool> {
        let index = self.streamed.context("no layer is streamed")?;
        let (whole, warnings) = self.all[index].collect_streamed(spans)?;
        stats[index] = whole;
        self.warnings.extend(warnings);
        self.review(files, stats)
    }

    /// Refuses a label that the data contradicts, and warns of what the user should know.
    ///
    /// Returns `false` instead if the layers' system would give a wrong result. They are then set to another system,
    /// and the job must start again from [`reads`](Self::reads).
    pub fn review(&mut self, files: &Files, stats: &[LayerStats]) -> Result<bool> {
        if self.systems.revise(files, &mut self.all, stats)? {
            return Ok(false);
        }
        self.warnings.iter().for_each(warn);
        checks::check_layers(files, &self.all, stats)?;
        Ok(true)
    }

    fn unsurveyed(&self, files: &Files) -> Result<Vec<usize>> {
        let mut indices = Vec::new();
        for (index, layer) in self.all.iter().enumerate() {
            let lacks_fields = layer.fields().is_none() && files.layers[index].filter()?.is_some();
            if lacks_fields || (self.streamed == Some(index) && self.segments.is_none()) {
                indices.push(index);
            }
        }
        Ok(indices)
    }

    fn spans(&self, index: usize) -> Result<Vec<Span>> {
        self.all[index].source.spans(self.span_bytes[index])
    }

    fn spans_of(&self, indices: Vec<usize>) -> Result<Vec<(&Layer, Span)>> {
        let mut spans = Vec::new();
        for index in indices {
            spans.extend(self.spans(index)?.into_iter().map(|span| (&self.all[index], span)));
        }
        Ok(spans)
    }

    /// Makes segments of spans and their counts of features.
    fn number(&self, index: usize, counts: Vec<CountedSpan>) -> Result<Vec<Segment>> {
        let (mut segments, mut rows_before) = (Vec::new(), 0_u32);
        for (span, features) in counts {
            segments.push(Segment { span, rows_before });
            rows_before = u32::try_from(features.saturating_add(rows_before.into())).with_context(|| {
                format!("{} has over {} features: split it by region", self.all[index].source.name(), u32::MAX)
            })?;
        }
        Ok(segments)
    }
}
