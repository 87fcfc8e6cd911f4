//! The rows of a file from any offset on, split into cells. A quoted cell may hold line breaks.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, SeekFrom};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use encoding_rs::{UTF_8, WINDOWS_1252};

use crate::error::{ReadError, feature_too_large, too_many_fields};
use crate::files::{BLOCK_BYTES, Files, Source};
use crate::limits::{MAX_FEATURE_BYTES, MAX_FIELDS};
use crate::transcode::detect;

/// The warning for a row that was [transcoded](Record::was_transcoded).
pub const NOT_UTF8: &str = "it is not UTF-8, and was read as Windows-1252. If letters look wrong, save it as UTF-8";

pub struct Records<'a> {
    source: BufReader<Box<dyn Source + 'a>>,
    parser: Reader,
    /// Where the next unread byte is in the file.
    pub offset: u64,
    /// The cells of the last row without their quotes, end to end, and where each ends.
    text: Vec<u8>,
    ends: Vec<usize>,
}

/// One row.
pub struct Record<'a> {
    text: Cow<'a, str>,
    ends: &'a [usize],
    /// Whether the file ends in it, with no line break.
    pub is_unterminated: bool,
}

pub fn is_line_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

impl<'a> Records<'a> {
    pub fn open(files: &'a dyn Files, offset: u64, delimiter: u8) -> io::Result<Self> {
        let mut source = files.open()?;
        source.seek(SeekFrom::Start(offset))?;
        let mut parser = ReaderBuilder::new().delimiter(delimiter).build();
        // The parser drops a byte-order mark from the first bytes that it is given, wherever in the file they lie.
        parser.read_record(b"\n", &mut [0], &mut [0]);
        let source = BufReader::with_capacity(BLOCK_BYTES, source);
        Ok(Self { source, parser, offset, text: vec![0; 1024], ends: vec![0; MAX_FIELDS + 1] })
    }

    /// Passes any line breaks, and returns where the next row starts, if there is one.
    pub fn next_offset(&mut self) -> io::Result<Option<u64>> {
        while let Some(&byte) = self.source.fill_buf()?.first() {
            if !is_line_break(byte) {
                return Ok(Some(self.offset));
            }
            self.source.consume(1);
            self.offset += 1;
        }
        Ok(None)
    }

    /// Reads the row at [`next_offset`](Self::next_offset).
    pub fn read(&mut self) -> Result<Record<'_>, ReadError> {
        let (mut length, mut cells) = (0, 0);
        let is_unterminated = loop {
            let buffered = self.source.fill_buf()?;
            let is_at_end = buffered.is_empty();
            // A line break ends the last row, unless it is inside quotes.
            let input = if is_at_end { b"\n" } else { buffered };
            let (result, read, written, ended) =
                self.parser.read_record(input, &mut self.text[length..], &mut self.ends[cells..]);
            (length, cells) = (length + written, cells + ended);
            if !is_at_end {
                self.source.consume(read);
                self.offset += read as u64;
            }
            match result {
                ReadRecordResult::Record | ReadRecordResult::End => break is_at_end,
                ReadRecordResult::InputEmpty if is_at_end => {
                    return Err(ReadError::new(
                        "a quote in this row is never closed; close it, or copy the file again",
                    ));
                }
                ReadRecordResult::InputEmpty => {}
                ReadRecordResult::OutputFull if length >= MAX_FEATURE_BYTES => return Err(feature_too_large()),
                ReadRecordResult::OutputFull => self.text.resize(2 * length, 0),
                ReadRecordResult::OutputEndsFull => return Err(too_many_fields()),
            }
        };
        let (bytes, ends) = (&self.text[..length], &mut self.ends[..cells]);
        let utf8 = str::from_utf8(bytes).ok().filter(|text| ends.iter().all(|&end| text.is_char_boundary(end)));
        let text = match utf8 {
            Some(text) => text.into(),
            None => decode_cells(bytes, ends)?.into(),
        };
        Ok(Record { text, ends, is_unterminated })
    }
}

/// Decodes a row that is not UTF-8, and moves `ends` to match.
fn decode_cells(bytes: &[u8], ends: &mut [usize]) -> Result<String, ReadError> {
    let (mut text, mut start) = (String::new(), 0);
    for end in ends {
        let cell = &bytes[start..*end];
        let encoding = if cell.is_ascii() { UTF_8 } else { detect(cell) };
        // One cell is too little to tell the other encodings apart.
        if ![UTF_8, WINDOWS_1252].contains(&encoding) {
            return Err(ReadError::new(format!(
                "this text looks like {}; save the file as UTF-8 (in Excel, as \"CSV UTF-8\")",
                encoding.name()
            )));
        }
        text.push_str(&encoding.decode_without_bom_handling(cell).0);
        start = std::mem::replace(end, text.len());
    }
    Ok(text)
}

impl Record<'_> {
    /// Whether any of it was read as Windows-1252.
    pub fn was_transcoded(&self) -> bool {
        matches!(self.text, Cow::Owned(_))
    }

    /// Whether it is only a Markdown fence.
    pub fn is_fence(&self) -> bool {
        self.width() == 1 && csv_rows::is_fence(&self.text)
    }

    /// How many cells it has.
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    /// How many cells it has, without the empty ones at its end.
    pub fn used_width(&self) -> usize {
        (0..self.width()).rfind(|&index| !self.cell(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// A cell without the spaces around it. One beyond the row's end is empty.
    pub fn cell(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else { return "" };
        self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end].trim_ascii()
    }
}
