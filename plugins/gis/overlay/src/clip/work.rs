//! Does a unit of work, whole or in slices.

use geometry::{Geometry, PreparedGeometry};
use gis_formats::{LayerWriter, Values};
use gis_toolkit::Files;
use gis_toolkit::input::{Layer, Segment};
use gis_toolkit::store::{Selection, decode_geometry, encode_geometry};
use taskbag_sdk::prelude::*;

use super::batch::{Batch, Neighbourhood, PreparedBatch};
use super::join::{Test, write_rows};
use super::streamed::Matcher;
use super::{engine, passes};
use crate::options::Overlay;
use crate::output::{Layout, Measures, Part, PartWriter};
use crate::plan::{Pass, WorkUnit};
use crate::side::Side;

/// The output for one slice of a heavy subject's candidates.
#[derive(Serialize, Deserialize)]
pub struct SliceOutput {
    part: Part,
    /// Geometries that cover as much of the subject as the candidates do, if a piece depends on all slices.
    cover: Option<Blob>,
}

pub struct Work<'a> {
    options: &'a Overlay,
    files: Files,
    layout: Layout,
    writer: LayerWriter,
    /// What has been computed, if the task is part of a comparison.
    pub measures: Option<Measures>,
}

impl<'a> Work<'a> {
    pub fn new(options: &'a Overlay, layout: &Blob, is_comparison: bool) -> Result<Self> {
        let (files, layout) = (options.files(), Layout::load(layout)?);
        let measures = is_comparison.then(|| Measures::new(&layout));
        Ok(Self { options, writer: layout.target.writer(&files)?, files, layout, measures })
    }

    pub fn whole(&self, unit: &WorkUnit, others: &Selection) -> Result<Part> {
        let (batch, subjects, others) = self.fetch(unit, others, needs_cover(unit.pass))?;
        self.run(unit.pass, &batch, &subjects, &others)
    }

    /// Does the work on pairs. A piece that depends on all the candidates has to wait for every slice.
    pub fn slice(&self, unit: &WorkUnit, others: &Selection) -> Result<SliceOutput> {
        let (batch, subjects, others) = self.fetch(unit, others, false)?;
        let part = match unit.pass {
            Pass::Cut { side, shared, .. } => {
                self.run(Pass::Cut { side, shared, remainder: false }, &batch, &subjects, &others)?
            }
            Pass::Inside => Part::default(),
            Pass::Join => self.run(Pass::Join, &batch, &subjects, &others)?,
        };
        let cover = needs_cover(unit.pass).then(|| self.cover(batch, subjects[0], &others)).transpose()?;
        Ok(SliceOutput { part, cover })
    }

    /// Passes on the parts of a heavy subject's slices, and adds the piece that depends on them all.
    pub fn finish(
        &self,
        unit: &WorkUnit,
        slices: impl Iterator<Item = Result<SliceOutput>>,
        emit: impl Fn(Part) -> Result<()>,
    ) -> Result<()> {
        let mut covers = Vec::new();
        for sliced in slices {
            let SliceOutput { part, cover } = sliced?;
            emit(part)?;
            let bytes = cover.map_or(Ok(Vec::new()), |cover| cover.read())?;
            let mut rest = &bytes[..];
            while !rest.is_empty() {
                covers.push(decode_geometry(&mut rest)?);
            }
        }
        if needs_cover(unit.pass) { emit(self.last_piece(unit, &covers)?) } else { Ok(()) }
    }

    /// Joins a segment of the base with the whole of the overlay, without storing it.
    pub fn stream(&self, base: &Layer, segment: &Segment, overlay: &Selection) -> Result<Part> {
        let mut batch = Batch::default();
        let others = batch.fetch(overlay, &|field| self.layout.column(Side::Overlay, field))?;
        let mut matcher = Matcher::new(Test::new(self.options, &self.layout)?, &batch, others);
        let (mut out, mut kept) = (self.part_writer()?, Values::default());
        let streamed = base.stream(&self.files, segment, &mut |record| {
            let matches = matcher.find(record)?;
            if !matches.is_empty() && self.options.chosen_fields(Side::Base).is_some() {
                kept.clear();
                for (field, value) in record.values.iter() {
                    self.layout.column(Side::Base, field).into_iter().for_each(|column| kept.push(column, value));
                }
                std::mem::swap(&mut record.values, &mut kept);
            }
            write_rows(record, matches, &batch, &mut out)
        })?;
        Ok(Part { streamed: Some(streamed), ..out.finish()? })
    }

    /// Returns the features, and which of them are subjects and which candidates.
    fn fetch(
        &self,
        unit: &WorkUnit,
        others: &Selection,
        has_whole_subjects: bool,
    ) -> Result<(Batch, Vec<usize>, Vec<usize>)> {
        let (mut batch, side, in_parts) = (Batch::default(), unit.pass.side(), self.options.needs_only_parts());
        let window = in_parts.then(|| unit.features.extent.bounds());
        let others = batch.fetch_near(others, window, &|field| self.layout.column(side.other(), field))?;
        let window = (in_parts && !has_whole_subjects).then(|| batch.extent());
        let subjects = batch.fetch_near(&unit.features.subjects, window, &|field| self.layout.column(side, field))?;
        Ok((batch, subjects, others))
    }

    fn part_writer(&self) -> Result<PartWriter<'_>> {
        PartWriter::new(self.options, &self.files, &self.layout, &self.writer, self.measures.as_ref())
    }

    fn run(&self, pass: Pass, batch: &Batch, subjects: &[usize], others: &[usize]) -> Result<Part> {
        let (prepared, mut out) = (PreparedBatch::new(batch), self.part_writer()?);
        let mut neighbourhoods = batch.neighbourhoods(subjects, others, self.layout.reach(self.options)?);
        match pass {
            Pass::Cut { side, shared, remainder } => {
                if !remainder {
                    neighbourhoods = neighbourhoods.iter().flat_map(Neighbourhood::parts).collect();
                }
                for round in batch.rounds(neighbourhoods) {
                    passes::cut(&prepared, &round, side, passes::Keep { shared, remainder }, &mut out)?;
                }
            }
            Pass::Inside => passes::inside(&prepared, &neighbourhoods, &mut out)?,
            Pass::Join => {
                let (test, mut matches) = (Test::new(self.options, &self.layout)?, Vec::new());
                for Neighbourhood { subject, candidates } in &neighbourhoods {
                    let tested = if self.options.tests_all_pairs() { others } else { candidates };
                    test.find(&batch.records[*subject], tested, &prepared, &mut matches)?;
                    write_rows(&batch.records[*subject], &matches, batch, &mut out)?;
                }
            }
        }
        out.finish()
    }

    /// For polygons, the candidates dissolved into one shape. For points and lines, the candidates that meet them.
    fn cover(&self, batch: Batch, subject: usize, others: &[usize]) -> Result<Blob> {
        let mut bytes = Vec::new();
        if batch.is_polygonal(subject) {
            let mut shapes = Vec::from_iter(batch.records.into_iter().map(|record| record.geometry.polygons));
            let members = others.iter().map(|&other| std::mem::take(&mut shapes[other])).collect();
            let dissolved = engine::dissolve(members).context("the clipper could not dissolve features")?;
            self.measures.iter().for_each(|measures| measures.add(dissolved.view(), [0; 2]));
            encode_geometry(dissolved.view().into(), &mut bytes);
        } else {
            let prepared = PreparedBatch::new(&batch);
            let meeting = others.iter().filter(|&&other| prepared.get(subject).intersects(prepared.get(other)));
            meeting.for_each(|&other| encode_geometry(batch.geometry(other), &mut bytes));
        }
        Ok(Blob::new(bytes))
    }

    /// The remainder of a heavy subject, or its part inside the overlay.
    fn last_piece(&self, unit: &WorkUnit, covers: &[Geometry]) -> Result<Part> {
        let (batch, subjects, _) = self.fetch(unit, &Selection::default(), true)?;
        let (parent, side, mut out) = (&batch.records[subjects[0]], unit.pass.side(), self.part_writer()?);
        if unit.pass.keeps_remainder() && batch.is_polygonal(subjects[0]) {
            let left =
                engine::difference(batch.polygons(subjects[0]), covers.iter().map(|cover| cover.polygons.view()));
            out.remainder(left.with_context(|| passes::clipper_failed(side, parent))?.view().into(), side, parent)?;
            return out.finish();
        }
        let subject = PreparedGeometry::new(parent.geometry.view());
        let covers: Vec<_> = covers.iter().map(|cover| PreparedGeometry::new(cover.view())).collect();
        let (covers, context) = (Vec::from_iter(&covers), || passes::cannot_cut(side, parent));
        if unit.pass.keeps_remainder() {
            out.remainder(geometry::difference(&subject, &covers).with_context(context)?.view(), side, parent)?;
        } else {
            out.inside(geometry::clip(&subject, &covers).with_context(context)?.view(), parent)?;
        }
        out.finish()
    }
}

fn needs_cover(pass: Pass) -> bool {
    pass.keeps_remainder() || matches!(pass, Pass::Inside)
}
