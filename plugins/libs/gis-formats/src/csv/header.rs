//! What the start of a CSV says about the rest.

use std::collections::BTreeSet;

use csv_rows::Layout;
use serde::{Deserialize, Serialize};

use super::location::{self, Location};
use super::records::{NOT_UTF8, Records};
use super::well_known_text;
use crate::error::ReadError;
use crate::files::{Files, read_at};
use crate::format::{BYTE_ORDER_MARK, extension, unknown};
use crate::read::column::unique_names;
use crate::read::options::ReadOptions;

/// How much of the file its delimiter is found from, and how many rows show what its columns hold.
const OPENING_BYTES: usize = 64 << 10;
const SAMPLE_ROWS: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub(super) delimiter: u8,
    /// Where the row of names ends.
    pub(super) start: u64,
    pub(super) names: Vec<String>,
    pub(super) location: Location,
    /// Empty if the file does not imply a system.
    pub(super) srs_name: String,
    /// Whether its coordinates have decimal commas, so that its other numbers do too.
    pub(super) has_decimal_comma: bool,
}

impl Header {
    pub fn read(files: &dyn Files, options: &ReadOptions, warnings: &mut BTreeSet<String>) -> Result<Self, ReadError> {
        let (delimiter, names_offset) = find_table(files, warnings)?;
        let mut records = Records::open(files, names_offset, delimiter)?;
        let names = records.read().map_err(|error| error.or_at(names_offset))?;
        warnings.extend(names.was_transcoded().then(|| NOT_UTF8.to_owned()));
        let names = unique_names((0..names.used_width()).map(|column| names.cell(column)));
        let start = records.offset;

        let mut sample = Vec::new();
        // An error is left for the span that holds it to report.
        while sample.len() < SAMPLE_ROWS
            && records.next_offset()?.is_some()
            && let Ok(record) = records.read()
        {
            sample.push(Vec::from_iter((0..names.len()).map(|column| record.cell(column).to_owned())));
        }
        let is_named_as_table = matches!(&*extension(files.name()), "csv" | "tsv" | "txt" | "gz" | "zip");
        let location = match &options.geometry_property {
            Some(chosen) => Location::chosen(&names, chosen)?,
            None => Location::find(&names, &sample)?
                .ok_or_else(|| if is_named_as_table { location::not_found(&names) } else { unknown(files.name()) })?,
        };
        let (srs_name, has_decimal_comma) = match location {
            Location::WellKnownText(column) => {
                let mut systems = sample.iter().map(|row| well_known_text::split_system(&row[column]).0);
                (systems.find(|name| !name.is_empty()).unwrap_or_default(), false)
            }
            Location::Coordinates { x, y, is_lon_lat, .. } => {
                let has_comma = sample.iter().any(|row| row[x].contains(',') || row[y].contains(','));
                // In metres, the comma of "512,345" may separate thousands, unless the file is of the semicolon kind.
                let srs_name = if is_lon_lat { "EPSG:4326" } else { "" };
                (srs_name.to_owned(), has_comma && (is_lon_lat || delimiter == b';'))
            }
        };
        Ok(Self { delimiter, start, names, location, srs_name, has_decimal_comma })
    }
}

/// The delimiter, and where the row of names starts.
fn find_table(files: &dyn Files, warnings: &mut BTreeSet<String>) -> Result<(u8, u64), ReadError> {
    let opening = read_at(&mut files.open()?, 0, OPENING_BYTES)?;
    let text = opening.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&opening);
    let lines = one_row_per_line(text);
    let layout = Layout::detect(&lines, false).ok_or_else(|| ReadError::new("it has no rows; export it again"))?;
    if layout.has_title {
        warnings.insert("the title above its header was left out".to_owned());
    }
    let skipped: usize = lines.split_inclusive('\n').take(layout.start).map(str::len).sum();
    Ok((layout.delimiter, (opening.len() - text.len() + skipped) as u64))
}

/// ASCII text with the same offsets and delimiters as `text`, in which a line feed ends each row and nothing else.
fn one_row_per_line(text: &[u8]) -> String {
    let mut in_quotes = false;
    let simplify = |&byte: &u8| {
        in_quotes ^= byte == b'"';
        match byte {
            b'\n' | b'\r' if in_quotes => ' ',
            b'\r' => '\n',
            0x80.. => 'x',
            _ => char::from(byte),
        }
    };
    text.iter().map(simplify).collect()
}
