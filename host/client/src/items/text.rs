//! The bytes of a text file, however it was saved.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Result, ensure};
use encoding_rs::WINDOWS_1252;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Room for an item of 256 MiB.
pub(super) const MOST_RECORD_BYTES: usize = 257 << 20;

/// UTF-8 without a byte-order mark, or else bytes for [`decode`] to judge.
pub(super) struct Text {
    rest: BufReader<Box<dyn Read + Send>>,
    /// Read ahead by [`first_line`](Self::first_line).
    start: io::Cursor<Vec<u8>>,
}

impl Text {
    pub fn new(reader: Box<dyn Read + Send>) -> Self {
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(reader);
        Self { rest: BufReader::with_capacity(1 << 16, Box::new(decoded)), start: io::Cursor::default() }
    }

    /// The start of the first line that is not blank, which stays unread.
    pub fn first_line(&mut self) -> Result<String> {
        loop {
            let (start, more) = (self.start.get_mut(), self.rest.fill_buf()?);
            let size = more.len();
            start.extend_from_slice(more);
            self.rest.consume(size);
            let line = start.trim_ascii_start();
            let end = line.iter().position(|byte| b"\r\n".contains(byte));
            if end.is_some() || size == 0 || start.len() > 1 << 20 {
                let line = &line[..end.unwrap_or(line.len())];
                let is_packed = line.starts_with(b"PK\x03\x04") || line.starts_with(b"\x1f\x8b");
                ensure!(!is_packed, "it is an archive or a workbook: unpack it, or save it as CSV");
                ensure!(!line.contains(&0), "it is not text in a known encoding: save it as UTF-8");
                return Ok(decode(line).trim_end().to_owned());
            }
        }
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.start.read(buffer)? {
            0 => self.rest.read(buffer),
            size => Ok(size),
        }
    }
}

/// What is not UTF-8 is taken for Windows-1252, in which spreadsheets save CSV.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    static WARNING: std::sync::Once = std::sync::Once::new();
    str::from_utf8(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        WARNING.call_once(|| tracing::warn!("some text is not UTF-8, and was read as Windows-1252"));
        WINDOWS_1252.decode_without_bom_handling(bytes).0
    })
}
