//! Reads the rows of one span. A span guesses that a row starts after its first line break, which is wrong in quotes.

use crs::{AxisOrder, Crs};
use csv_rows::TEXT_AFTER_FENCE;
use geometry::{Dimension, Geometry};

use super::cell::{self, is_missing};
use super::header::Header;
use super::location::Location;
use super::records::{NOT_UTF8, Record, Records, is_line_break};
use super::well_known_text;
use crate::error::{COPY_AGAIN, ReadError, excerpt};
use crate::files::{Files, search};
use crate::read::sink::Sink;
use crate::read::span::{Position, Span};
use crate::read::traits::{SpanReader, TextHeader};

impl TextHeader for Header {
    fn crs(&self) -> Option<Crs> {
        (!self.srs_name.is_empty()).then(|| Crs::parse(&self.srs_name))
    }

    fn start(&self) -> Position {
        Position::at(self.start)
    }

    fn guess_start(&self, files: &dyn Files, span: &Span) -> Result<Option<Position>, ReadError> {
        let find = |block: &[u8]| block.windows(2).position(|pair| is_line_break(pair[0]) && !is_line_break(pair[1]));
        let line_break = search(&mut files.open()?, span.start - 1..span.end - 1, 2, find)?;
        Ok(line_break.map(|offset| Position::at(offset + 1)))
    }

    fn reader<'a>(
        &'a self,
        files: &'a dyn Files,
        start: &Position,
        span: &'a Span,
    ) -> Result<Box<dyn SpanReader + 'a>, ReadError> {
        Ok(Box::new(CsvReader { header: self, span, records: Records::open(files, start.offset, self.delimiter)? }))
    }
}

struct CsvReader<'a> {
    header: &'a Header,
    span: &'a Span,
    records: Records<'a>,
}

impl SpanReader for CsvReader<'_> {
    fn next(&mut self, sink: &mut Sink<'_>) -> Result<Option<Position>, ReadError> {
        if sink.columns.is_empty() {
            for column in self.header.attribute_columns() {
                sink.declare(&self.header.names[column], None)?;
            }
        }
        while let Some(offset) = self.records.next_offset()? {
            if offset >= self.span.end {
                return Ok(Some(Position::at(offset)));
            }
            let record = self.records.read().map_err(|error| error.or_at(offset))?;
            if record.is_fence() {
                if self.records.next_offset()?.is_some() {
                    return Err(ReadError::at(offset, TEXT_AFTER_FENCE));
                }
            } else if record.used_width() > 0 {
                return self.header.read_row(&record, sink).map(|()| None).map_err(|error| error.or_at(offset));
            }
        }
        Ok(Some(Position::END))
    }
}

impl Header {
    /// The columns that become fields. Coordinates do, so that a table made from the layer still has them.
    fn attribute_columns(&self) -> impl Iterator<Item = usize> {
        (0..self.names.len()).filter(|&column| self.location != Location::WellKnownText(column))
    }

    fn read_row(&self, record: &Record<'_>, sink: &mut Sink<'_>) -> Result<(), ReadError> {
        let (used, named) = (record.used_width(), self.names.len());
        if used > named {
            return Err(ReadError::new(format!(
                "this row has {used} cells, but the header names {named}; put quotes around text that holds {:?}",
                char::from(self.delimiter)
            )));
        }
        if record.is_unterminated && record.width() < named {
            return Err(ReadError::new(format!("the file ends inside this row; {COPY_AGAIN}")));
        }
        if record.was_transcoded() {
            sink.warn(NOT_UTF8.to_owned());
        }
        match self.location {
            Location::WellKnownText(column) => read_well_known_text(record.cell(column), sink)?,
            Location::Coordinates { x, y, z, is_lon_lat } => self.read_point(record, [x, y], z, is_lon_lat, sink)?,
        }
        for (field, column) in self.attribute_columns().enumerate() {
            let text = record.cell(column);
            let is_coordinate = matches!(self.location, Location::Coordinates { x, y, z, .. } if [Some(x), Some(y), z].contains(&Some(column)));
            if !(text.is_empty() || is_coordinate && is_missing(text)) {
                sink.push_text(field, text, Some(cell::kind(text, self.has_decimal_comma)));
            }
        }
        Ok(())
    }

    fn read_point(
        &self,
        record: &Record<'_>,
        [x, y]: [usize; 2],
        z: Option<usize>,
        is_lon_lat: bool,
        sink: &mut Sink<'_>,
    ) -> Result<(), ReadError> {
        if is_missing(record.cell(x)) && is_missing(record.cell(y)) {
            return Ok(());
        }
        let number = |column: usize| {
            cell::coordinate(record.cell(column), is_lon_lat || self.delimiter == b';').ok_or_else(|| {
                let (name, text) = (&self.names[column], excerpt(record.cell(column)));
                ReadError::new(format!("the {name} {text} is not a number; write it like -12.5"))
            })
        };
        let point = [number(x)?, number(y)?];
        let height = z.filter(|&z| !is_missing(record.cell(z))).map(number).transpose()?;
        let is_overridden = sink.options.crs.is_some() || sink.options.axis_order == Some(AxisOrder::NorthEast);
        if is_lon_lat && !is_overridden && (point[0].abs() > 360.0 || point[1].abs() > 90.0) {
            return Err(ReadError::new(format!(
                "no place has the longitude {} and the latitude {}; correct them, or give the system that they are in",
                point[0], point[1]
            )));
        }
        let build = |geometry: &mut Geometry| {
            geometry.push_vertex(Dimension::Point, point, height);
            Ok(())
        };
        sink.converter.add(&mut sink.feature.geometry, "", |_| Ok(AxisOrder::EastNorth), build)
    }
}

fn read_well_known_text(cell: &str, sink: &mut Sink<'_>) -> Result<(), ReadError> {
    if is_missing(cell) {
        return Ok(());
    }
    let (srs_name, text) = well_known_text::split_system(cell);
    let parsed = well_known_text::parse(text)?;
    if well_known_text::has_measures(&parsed) {
        sink.warn_about_measures();
    }
    let build = |geometry: &mut Geometry| well_known_text::add_parts(&parsed, geometry);
    sink.converter.add(&mut sink.feature.geometry, &srs_name, |_| Ok(AxisOrder::EastNorth), build)
}
