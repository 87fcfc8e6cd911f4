//! One input, and the three ways in which a task reads a span of it: to survey, to store or to stream it.

use std::mem::swap;
use std::num::NonZeroU64;

use gis_formats::{Feature, Field};
use gis_input::{Extent, Source, Span, SpanRead};
use reproject::Reprojection;
use taskbag_sdk::prelude::*;

use super::cleaner::{Cleaner, Leniency, Renumbering};
use super::stats::LayerStats;
use crate::files::Files;
use crate::store::{Catalog, Chunk, ChunkBuilder, Record, SamplePoint};

/// A planner may have to hold an entry and a box in a tree for each feature, in a memory of 32-bit addresses.
const MAX_STORED_FEATURES: u64 = 20_000_000;

/// An input, and how to move it into the system that the job is computed in.
#[derive(Clone, Serialize, Deserialize)]
pub struct Layer {
    /// Its place among the job's layers.
    pub(crate) index: usize,
    pub(crate) source: Source,
    pub(crate) reprojection: Option<Reprojection>,
    pub(crate) leniency: Leniency,
    /// Its fields, if the file declares none and a survey has found them.
    pub(crate) surveyed_fields: Option<Vec<Field>>,
    /// Holds all the ground on which its features are needed, if that is not everywhere.
    pub(crate) window: Option<Extent>,
}

/// A span whose place in its layer is known.
#[derive(Clone, Serialize, Deserialize)]
pub struct Segment {
    /// The part of the file.
    pub span: Span,
    /// How many features come before it.
    pub rows_before: u32,
}

/// A span, and how many features it has.
pub type CountedSpan = (Span, u64);

/// What a task found when it surveyed a span.
#[derive(Serialize, Deserialize)]
pub struct SurveyedSpan(SpanRead<CountedSpan>);

/// What a task stored of a span.
#[derive(Serialize, Deserialize)]
pub struct StoredSpan(SpanRead<(Vec<Chunk>, Vec<SamplePoint>, LayerStats)>);

/// What a task found when it streamed a segment.
#[derive(Serialize, Deserialize)]
pub struct StreamedSpan(SpanRead<LayerStats>);

/// What is known of a layer after the tasks that store it. For a streamed layer that is only its fields.
#[derive(Default)]
pub struct LayerRead {
    /// Its fields.
    pub fields: Vec<Field>,
    /// What was found in it.
    pub stats: LayerStats,
    /// Where its features crowd.
    pub samples: Vec<SamplePoint>,
    /// Where its features are stored.
    pub catalog: Catalog,
}

impl Layer {
    pub(crate) fn new(index: usize, source: Source) -> Self {
        Self { index, source, reprojection: None, leniency: Leniency::default(), surveyed_fields: None, window: None }
    }

    /// The opened file.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// Its fields, if they are known yet.
    pub(crate) fn fields(&self) -> Option<&[Field]> {
        self.source.declared_fields().or(self.surveyed_fields.as_deref())
    }

    /// Counts the features of a span and finds their fields, for a layer whose file does not state them.
    pub fn survey(&self, span: &Span) -> Result<SurveyedSpan> {
        let mut features = 0;
        let reading = self.read(span, &mut |_| {
            features += 1;
            Ok(())
        })?;
        Ok(SurveyedSpan(SpanRead { reading, kept: (span.clone(), features) }))
    }

    /// Adds up the surveys of all spans. Returns the true spans, and the file's warnings.
    pub(crate) fn settle(
        &mut self,
        surveys: &mut dyn Iterator<Item = Result<SurveyedSpan>>,
    ) -> Result<(Vec<CountedSpan>, Vec<String>)> {
        let surveys = surveys.map(|survey| Ok(survey?.0));
        let (contents, counts) = self.source.settle(surveys, |span| Ok(self.survey(span)?.0))?;
        self.surveyed_fields = self.source.declared_fields().is_none().then_some(contents.fields);
        Ok((counts, contents.warnings))
    }

    /// Stores the features of a span in chunks.
    pub fn store(&self, files: &Files, span: &Span) -> Result<StoredSpan> {
        let mut cleaner = self.cleaner(files)?;
        let span = &self.needed_of(span, &mut cleaner.stats);
        let (mut builder, mut chunks, mut samples) = (ChunkBuilder::with_capacity(span.bytes()), vec![], vec![]);
        let mut finish = |builder: ChunkBuilder| {
            samples.extend(builder.samples());
            builder.finish().map(|chunk| chunks.push(chunk))
        };
        let reading = self.read(span, &mut |feature| {
            if let Some((row, bounds)) = cleaner.clean(feature)? {
                builder.push(row, &feature.id, feature.geometry.view(), bounds, &feature.values);
            }
            if builder.is_full() { finish(std::mem::take(&mut builder)) } else { Ok(()) }
        })?;
        finish(builder)?;
        Ok(StoredSpan(SpanRead { reading, kept: (chunks, samples, cleaner.stats) }))
    }

    /// Adds up what was stored of all spans. Also returns the file's warnings.
    pub(crate) fn collect(
        &self,
        files: &Files,
        spans: &mut dyn Iterator<Item = Result<StoredSpan>>,
    ) -> Result<(LayerRead, Vec<String>)> {
        let spans = spans.map(|span| Ok(span?.0));
        let (contents, kept) = self.source.settle(spans, |span| Ok(self.store(files, span)?.0))?;
        let count = |of: fn(&LayerStats) -> u32| kept.iter().map(|(.., stats)| u64::from(of(stats))).sum::<u64>();
        ensure!(
            count(|stats| stats.read - stats.passed_over) <= MAX_STORED_FEATURES
                && count(|stats| stats.read) <= u32::MAX.into(),
            "{} has over {MAX_STORED_FEATURES} features: split it by region",
            self.source.name()
        );
        let mut whole = LayerRead { fields: contents.fields, ..LayerRead::default() };
        for ((chunks, samples, stats), mut fields) in kept.into_iter().zip(contents.columns) {
            if self.fields().is_some() {
                fields = (0..whole.fields.len()).collect();
            }
            chunks.into_iter().for_each(|chunk| whole.catalog.push(chunk, whole.stats.read, fields.clone()));
            whole.samples.extend(samples);
            whole.stats.append(stats);
        }
        Ok((whole, contents.warnings))
    }

    /// Calls `visit` with each feature of a segment, in order. The record's memory is reused for the next.
    pub fn stream(
        &self,
        files: &Files,
        segment: &Segment,
        visit: &mut dyn FnMut(&mut Record) -> Result<()>,
    ) -> Result<StreamedSpan> {
        let (mut cleaner, mut record) = (self.cleaner(files)?, Record::default());
        let reading = self.read(&self.needed_of(&segment.span, &mut cleaner.stats), &mut |feature| {
            let Some((row, _)) = cleaner.clean(feature)? else { return Ok(()) };
            record.row = segment.rows_before + row;
            swap(&mut record.id, &mut feature.id);
            swap(&mut record.geometry, &mut feature.geometry);
            swap(&mut record.values, &mut feature.values);
            visit(&mut record)
        })?;
        Ok(StreamedSpan(SpanRead { reading, kept: cleaner.stats }))
    }

    /// Adds up what was found in all segments. Also returns the file's warnings.
    pub(crate) fn collect_streamed(&self, spans: Vec<StreamedSpan>) -> Result<(LayerStats, Vec<String>)> {
        let name = self.source.name();
        let spans = spans.into_iter().map(|span| Ok(span.0));
        let (contents, kept) = self.source.settle(spans, |_| bail!("{name}: two passes found different features"))?;
        let mut whole = LayerStats::default();
        kept.into_iter().for_each(|stats| whole.append(stats));
        Ok((whole, contents.warnings))
    }

    /// Stores about one feature in `step`, for an estimate. Returns them with their fields and their statistics.
    pub fn sample(&self, files: &Files, step: NonZeroU64) -> Result<(Chunk, Vec<Field>, LayerStats)> {
        let (mut cleaner, mut builder) = (self.cleaner(files)?, ChunkBuilder::default());
        let fields = self.source.skim(step, |feature| {
            if let Some((row, bounds)) = cleaner.clean(feature)? {
                builder.push(row, &feature.id, feature.geometry.view(), bounds, &feature.values);
            }
            Ok(())
        })?;
        Ok((builder.finish()?, self.fields().map_or(fields, <[Field]>::to_vec), cleaner.stats))
    }

    /// The box around its features in the job's system, which takes a pass over all of them.
    pub(crate) fn measure(&self, files: &Files) -> Result<Extent> {
        let mut cleaner = self.unfiltered_cleaner(files)?;
        self.source.skim(NonZeroU64::MIN, |feature| cleaner.clean(feature).map(drop))?;
        Ok(cleaner.stats.extent)
    }

    /// The span itself, or an empty one if it lies outside the window. Its features are then counted in `stats`.
    fn needed_of(&self, span: &Span, stats: &mut LayerStats) -> Span {
        let features = span.features().and_then(|features| u32::try_from(features).ok());
        match (self.window, span.extent(), features) {
            (Some(window), Some(extent), Some(features))
                if self.reprojection.is_none() && !window.bounds().intersects(extent.bounds()) =>
            {
                (stats.read, stats.passed_over) = (features, features);
                (stats.extent, stats.extent_in_file) = (extent, extent);
                span.emptied()
            }
            _ => span.clone(),
        }
    }

    /// `dyn` has the readers compiled once for all their uses.
    fn read(&self, span: &Span, visit: &mut dyn FnMut(&mut Feature) -> Result<()>) -> Result<gis_input::Reading> {
        self.source.read(span, visit)
    }

    fn cleaner<'a>(&'a self, files: &'a Files) -> Result<Cleaner<'a>> {
        let filter = match (files.layers[self.index].filter()?, self.fields()) {
            (Some((option, mut filter)), Some(fields)) => {
                filter.check(fields).with_context(|| format!("{option}: {}", self.source.name()))?;
                Some((filter, fields.iter().map(|field| field.name.clone()).collect()))
            }
            (Some(_), None) => bail!("a filtered layer must be surveyed first"),
            (None, _) => None,
        };
        Ok(Cleaner { filter, ..self.unfiltered_cleaner(files)? })
    }

    fn unfiltered_cleaner<'a>(&'a self, files: &'a Files) -> Result<Cleaner<'a>> {
        Ok(Cleaner {
            input: &files.layers[self.index],
            leniency: self.leniency,
            filter: None,
            reprojector: self.reprojection.as_ref().map(|each| files.reprojector(each)).transpose()?,
            renumbering: self.surveyed_fields.as_deref().map(Renumbering::new),
            stats: LayerStats::default(),
        })
    }
}
