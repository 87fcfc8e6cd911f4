//! An opened layer: what is learned from a file once, and given to every task that reads a span of it.

use std::collections::BTreeSet;
use std::io::SeekFrom;
use std::num::NonZeroU64;
use std::ops::ControlFlow;

use crs::{AxisOrder, Crs};
use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::header::{Access, Header};
use super::scan::{Visit, scan};
use crate::error::{Error, ReadError, Result};
use crate::files::{Files, read_at};
use crate::format::Format;
use crate::model::extent::Extent;
use crate::model::feature::Feature;
use crate::model::field::Field;
use crate::read::column::Column;
use crate::read::contents::Contents;
use crate::read::indexed::Block;
use crate::read::link_report::LinkReport;
use crate::read::options::ReadOptions;
use crate::read::sink::Sink;
use crate::read::span::{Combined, Position, Reading, Span, first_gap};
use crate::read::traits::TextHeader;

/// How many places of a text file a sample is taken from. Each costs one block of reading, however little is used.
const SAMPLED_PLACES: u64 = 256;

/// A size for spans that no file reaches.
const WHOLE_FILE: u64 = 1 << 60;

/// How many places of a GML file are tried for references when it is opened, and how much is read at each.
const REFERENCE_SAMPLES: u64 = 16;
const REFERENCE_SAMPLE_BYTES: u64 = 32 << 10;
/// A file that has references nearly always declares their namespace at its start, so any other gets fewer tries.
const UNDECLARED_REFERENCE_SAMPLES: u64 = 3;
/// The size of a span whose task must index the whole file. Larger spans mean fewer such passes.
const INDEXING_SPAN_BYTES: u64 = 24 << 20;

/// A file of features, ready to be read in spans.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    format: Format,
    header: Header,
    options: ReadOptions,
    crs: Option<Crs>,
    size: u64,
    min_span_bytes: u64,
    /// For an indexed format, the spans of the largest size. With them, cutting a small file needs no reading.
    whole: Vec<Span>,
    warnings: BTreeSet<String>,
}

impl Layer {
    /// Recognises a file by its content, and reads up to its first geometry. [`unpack`](crate::unpack) it first.
    pub fn open(files: &dyn Files, options: ReadOptions) -> Result<Self> {
        Self::read_header(files, options).map_err(|error| error.in_file(files))
    }

    fn read_header(files: &dyn Files, options: ReadOptions) -> Result<Self, ReadError> {
        let mut source = files.open()?;
        let mut size = source.seek(SeekFrom::End(0))?;
        let mut warnings = BTreeSet::new();
        let start = read_at(&mut source, 0, 4096)?;
        let format = Format::recognise(files.name(), &start)?;
        let header = Header::read(format, files, size, &options, &mut warnings)?;
        let mut whole = Vec::new();
        if let Access::Indexed(header) = header.access() {
            whole.extend(header.blocks(files, WHOLE_FILE)?.iter().map(Span::of_block));
            size = whole.iter().fold(0, |sum, span| span.bytes().saturating_add(sum));
        }
        let crs = options.crs.clone().or_else(|| header.crs());
        let mut layer = Self { format, header, options, crs, size, min_span_bytes: 1, whole, warnings };
        if let Header::Gml(header) = &layer.header {
            let is_declared = memmem::find(&start, b"xlink").is_some();
            let places = if is_declared { REFERENCE_SAMPLES } else { UNDECLARED_REFERENCE_SAMPLES };
            layer.sample_references(header, files, places)?;
            layer.min_span_bytes = if header.has_large_index() { INDEXING_SPAN_BYTES } else { 1 };
        }
        Ok(layer)
    }

    /// Reads a few places of a large GML file that have links. If they need the file's index, it is thus built once,
    /// here, instead of in every task.
    fn sample_references(&self, header: &dyn TextHeader, files: &dyn Files, places: u64) -> Result<(), ReadError> {
        let mut source = files.open()?;
        for span in self.cut(header, self.size / places) {
            if span.bytes() >= REFERENCE_SAMPLE_BYTES
                && memmem::find(&read_at(&mut source, span.start, REFERENCE_SAMPLE_BYTES as usize)?, b"href").is_some()
            {
                let sample = Span::of_text(span.start, span.start + REFERENCE_SAMPLE_BYTES, None);
                // An error in the content stays in the reading, and the span's own task will meet it again.
                let _ends =
                    scan(Access::Text(header), files, &sample, &mut self.sink(), &mut |_| ControlFlow::Continue(()))?;
            }
        }
        Ok(())
    }

    /// The file's format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// About how many bytes its features take, once they are decompressed.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Its fields, if the format makes them final before any feature is read. All values then refer to these.
    pub fn declared_fields(&self) -> Option<Vec<Field>> {
        match self.header.access() {
            Access::Indexed(header) if header.has_exact_fields() => Some(header.fields()),
            _ => None,
        }
    }

    /// A box around all its features, if the file has one for each span.
    pub fn declared_extent(&self) -> Option<Extent> {
        let boxes = self.whole.iter().map(|span| span.extent().map(Extent::bounds));
        boxes.reduce(|whole, next| Some(whole?.union(next?))).flatten().map(Extent::from)
    }

    /// The coordinate system of every geometry that is read, if the file or the options name one.
    pub fn crs(&self) -> Option<&Crs> {
        self.crs.as_ref()
    }

    /// Replaces the file's system, as [`ReadOptions::crs`] does.
    pub fn set_crs(&mut self, crs: &Crs) {
        (self.crs, self.options.crs) = (Some(crs.clone()), Some(crs.clone()));
    }

    /// Whether the file leaves its axis order open, and the options do not give it.
    ///
    /// This is so for a reply of WFS 1.1 or later that gives a northing-first system a short name such as `EPSG:4326`.
    /// Such a layer is read easting first, unless [`Layer::set_axis_order`] says otherwise.
    pub fn axis_order_is_uncertain(&self) -> bool {
        self.options.axis_order.is_none()
            && matches!(&self.header, Header::Gml(header) if header.axis_order_is_uncertain())
    }

    /// Sets the order of the file's coordinates, where that is [uncertain](Self::axis_order_is_uncertain).
    pub fn set_axis_order(&mut self, order: AxisOrder) {
        self.options.axis_order = Some(order);
    }

    /// Cuts the file into one or more spans of about `bytes`, or of 24 MiB if it is GML with many references.
    pub fn spans(&self, files: &dyn Files, bytes: u64) -> Result<Vec<Span>> {
        let bytes = bytes.clamp(self.min_span_bytes, WHOLE_FILE);
        let mut blocks = match self.header.access() {
            Access::Text(header) => return Ok(self.cut(header, bytes)),
            Access::Indexed(_) if bytes >= self.size && !self.whole.is_empty() => return Ok(self.whole.clone()),
            Access::Indexed(header) => header.blocks(files, bytes).map_err(|error| error.in_file(files))?,
        };
        // Even a layer with no features has a reading, which gives its fields.
        if blocks.is_empty() {
            blocks.push(Block::empty());
        }
        Ok(blocks.iter().map(Span::of_block).collect())
    }

    fn cut(&self, header: &dyn TextHeader, bytes: u64) -> Vec<Span> {
        let start = header.start();
        let length = self.size.saturating_sub(start.offset).max(1);
        let step = length.div_ceil(length.div_ceil(bytes.max(1)));
        let span = |index| {
            let end = start.offset + length.min((index + 1) * step);
            Span::of_text(start.offset + index * step, end, (index == 0).then(|| start.clone()))
        };
        (0..length.div_ceil(step)).map(span).collect()
    }

    /// Calls `each` with the features of a span, in order. They count once [`Layer::combine`] accepts the reading.
    ///
    /// If the span had to guess its start, an error in its content may come from a wrong guess. Such an error is kept in
    /// the reading, for `combine` to report.
    pub fn read<E: From<Error>>(
        &self,
        files: &dyn Files,
        span: &Span,
        each: impl FnMut(&mut Feature) -> Result<(), E>,
    ) -> Result<Reading, E> {
        until_failure(each, &|visit| self.read_spans(files, std::slice::from_ref(span), visit))
    }

    /// Reads spans that follow one another, with one list of fields. The result has the last one's ends.
    fn read_spans(&self, files: &dyn Files, spans: &[Span], visit: Visit<'_>) -> Result<Reading> {
        let (mut sink, mut flow) = (self.sink(), ControlFlow::Continue(()));
        let (mut began, mut ended) = (None, Ok(Position::END));
        for span in spans {
            let ends = scan(self.header.access(), files, span, &mut sink, &mut |feature| {
                flow = visit(feature);
                flow
            });
            (began, ended) = ends.map_err(|error| error.in_file(files))?;
            if flow.is_break() {
                break;
            }
        }
        sink.warnings.append(&mut sink.converter.warnings);
        let Sink { columns, warnings, links, .. } = sink;
        Ok(Reading { span: spans[0].clone(), began, ended, columns, warnings, links })
    }

    fn sink(&self) -> Sink<'_> {
        Sink::new(&self.options, self.crs())
    }

    /// Calls `each` with about one feature in `step`, from all over the file. Values refer to the fields returned.
    ///
    /// The guessed starts are not checked, so use the features for estimates only.
    pub fn sample<E: From<Error>>(
        &self,
        files: &dyn Files,
        step: NonZeroU64,
        each: impl FnMut(&mut Feature) -> Result<(), E>,
    ) -> Result<Vec<Field>, E> {
        until_failure(each, &|visit| self.read_sample(files, step.get(), visit).map_err(|error| error.in_file(files)))
    }

    fn read_sample(&self, files: &dyn Files, step: u64, visit: Visit<'_>) -> Result<Vec<Field>, ReadError> {
        let (mut sink, mut flow) = (self.sink(), ControlFlow::Continue(()));
        for (span, mut wanted) in self.sampled_spans(files, step)? {
            let _ends = scan(self.header.access(), files, &span, &mut sink, &mut |feature| {
                flow = visit(feature);
                wanted -= 1;
                if wanted == 0 { ControlFlow::Break(()) } else { flow }
            })?;
            if flow.is_break() {
                break;
            }
        }
        Ok(sink.columns.iter().map(Column::to_field).collect())
    }

    /// The spans that a sample is read from, each with the most features to take from its start.
    fn sampled_spans(&self, files: &dyn Files, step: u64) -> Result<Vec<(Span, u64)>, ReadError> {
        let bytes = |places: u64| if step == 1 { WHOLE_FILE } else { (self.size / places).max(1) };
        Ok(match self.header.access() {
            Access::Text(header) => {
                let start_of =
                    |span: Span| Span::of_text(span.start, span.start + span.bytes().div_ceil(step), span.known_start);
                self.cut(header, bytes(SAMPLED_PLACES)).into_iter().map(|span| (start_of(span), u64::MAX)).collect()
            }
            Access::Indexed(header) => {
                let mut blocks = header.blocks(files, bytes(header.sampled_places()))?;
                blocks.resize_with(blocks.len().max(1), Block::empty);
                // A compressed file gives more blocks than were asked for, and each costs a page of every column.
                let stride = if step == 1 { 1 } else { (blocks.len() / header.sampled_places() as usize).max(1) };
                let wanted = |block: &Block| match step {
                    1 => u64::MAX,
                    _ => block.features.saturating_mul(stride as u64).div_ceil(step).max(1),
                };
                blocks.iter().step_by(stride).map(|block| (Span::of_block(block), wanted(block))).collect()
            }
        })
    }

    /// Checks that the readings of all spans, in order, meet end to end, and reports the first error in the file.
    pub fn combine(&self, files: &dyn Files, readings: &[Reading]) -> Result<Combined> {
        if matches!(self.header.access(), Access::Text(_))
            && let Some((index, span)) = first_gap(readings).map_err(|error| error.in_file(files))?
        {
            return Ok(Combined::Reread { index, span });
        }
        self.contents(files, readings).map(Combined::Complete)
    }

    /// Reads the whole file in one pass. Values refer to the [`Contents::fields`] returned.
    pub fn read_all<E: From<Error>>(
        &self,
        files: &dyn Files,
        each: impl FnMut(&mut Feature) -> Result<(), E>,
    ) -> Result<Contents, E> {
        let spans = self.spans(files, WHOLE_FILE)?;
        let reading = until_failure(each, &|visit| self.read_spans(files, &spans, visit))?;
        Ok(self.contents(files, &[reading])?)
    }

    fn contents(&self, files: &dyn Files, readings: &[Reading]) -> Result<Contents> {
        let links = Vec::from_iter(readings.iter().map(|reading| &reading.links));
        LinkReport::check(&links).map_err(|error| ReadError::Content(error).in_file(files))?;
        let warnings: BTreeSet<_> = readings.iter().flat_map(|each| &each.warnings).chain(&self.warnings).collect();
        let warnings = warnings.iter().map(|each| format!("{}: {each}", files.name())).collect();
        let columns = Vec::from_iter(readings.iter().map(|reading| &reading.columns[..]));
        Contents::merge(&columns, warnings).map_err(|error| error.in_file(files))
    }
}

/// Lets `read` call `each` until that fails. This is all that is compiled again for each caller's closure.
fn until_failure<T, E: From<Error>>(
    mut each: impl FnMut(&mut Feature) -> Result<(), E>,
    read: &dyn Fn(Visit<'_>) -> Result<T>,
) -> Result<T, E> {
    let mut visited = Ok(());
    let read = read(&mut |feature| {
        if visited.is_ok() {
            visited = each(feature);
        }
        if visited.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    visited?;
    Ok(read?)
}
