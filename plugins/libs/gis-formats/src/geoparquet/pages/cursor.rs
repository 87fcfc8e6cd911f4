//! Steps through one column of one row group, and holds one page of it at a time.

use std::ops::Range;

use parquet::basic::CompressionCodec;
use parquet::file::metadata::ColumnChunkMetaData;

use super::bits::hybrid;
use super::codec::decompress;
use super::encodings::{self, BYTE_STREAM_SPLIT, PLAIN, Values, uses_dictionary};
use super::header::{PageHeader, PageKind};
use crate::error::{REPAIR, ReadError};
use crate::files::{Source, read_at};
use crate::limits::{MAX_PAGE_BYTES, MAX_PAGE_VALUES};

/// How much is read in search of a page's header. Statistics make a few of them long.
const HEADER_BYTES: [u64; 3] = [256, 64 << 10, 16 << 20];

/// Where an entry stands among nested lists and optional values. Both are zero in a column that has neither.
#[derive(Clone, Copy)]
pub struct Levels {
    /// The depth of the list that it adds an item to, or 0 if it starts a row.
    pub repetition: u8,
    /// How many of the optional and repeated fields on its path are present.
    pub definition: u8,
}

pub struct Cursor<'a> {
    chunk: &'a ColumnChunkMetaData,
    max: Levels,
    /// The bytes of the pages that have not been read.
    unread: Range<u64>,
    /// The dictionary's values, and their count.
    dictionary: (Values, usize),
    /// The header and the offset of a dictionary that no page has needed yet. Writers give up on a large one, and
    /// their later pages do without.
    unread_dictionary: Option<(PageHeader, u64)>,
    page: DataPage,
    /// The page's next entry, and its next value that is not null.
    entry: usize,
    value: usize,
    /// The rows before the first that is wanted, until the first page is loaded.
    rows_to_skip: u64,
}

#[derive(Default)]
struct DataPage {
    entries: usize,
    /// Each is empty if its level is always zero.
    repetitions: Vec<u8>,
    definitions: Vec<u8>,
    values: Values,
    /// Where the values are in the dictionary, if the page uses that.
    indices: Option<Vec<u32>>,
}

impl<'a> Cursor<'a> {
    /// A cursor at the row with the index `row` in the row group.
    pub fn new(chunk: &'a ColumnChunkMetaData, row: u64) -> Self {
        // Some writers give 0 as the offset of a dictionary that they do not have.
        let start = chunk.dictionary_page_offset().filter(|&offset| offset > 0).unwrap_or(chunk.data_page_offset());
        let start = start.cast_unsigned();
        let column = chunk.column_descr();
        Self {
            chunk,
            max: Levels { repetition: column.max_rep_level() as u8, definition: column.max_def_level() as u8 },
            unread: start..start.saturating_add(chunk.compressed_size().cast_unsigned()),
            dictionary: Default::default(),
            unread_dictionary: None,
            page: DataPage::default(),
            entry: 0,
            value: 0,
            rows_to_skip: row,
        }
    }

    /// The levels of the next entry, or `None` at the end of the row group.
    #[inline]
    pub fn peek(&mut self, source: &mut dyn Source) -> Result<Option<Levels>, ReadError> {
        if self.entry == self.page.entries && !self.load_page(source)? {
            return Ok(None);
        }
        let level = |levels: &[u8]| levels.get(self.entry).copied().unwrap_or(0);
        Ok(Some(Levels { repetition: level(&self.page.repetitions), definition: level(&self.page.definitions) }))
    }

    /// Fails if the row has entries left. After the last row of a row group, there must be none at all.
    pub fn check_end_of_row(&mut self, source: &mut dyn Source, is_last: bool) -> Result<(), ReadError> {
        match self.peek(source)? {
            Some(next) if is_last || next.repetition > 0 => Err(self.damaged("has too many values")),
            _ => Ok(()),
        }
    }

    /// Takes the next entry, and returns the bytes of its value unless it is null.
    #[inline(always)]
    pub fn take(&mut self, source: &mut dyn Source) -> Result<Option<&[u8]>, ReadError> {
        if self.entry == self.page.entries && !self.load_page(source)? {
            return Err(self.damaged("has too few values"));
        }
        self.entry += 1;
        if self.page.definitions.get(self.entry - 1).is_some_and(|&level| level != self.max.definition) {
            return Ok(None);
        }
        self.value += 1;
        Ok(Some(match &self.page.indices {
            Some(indices) => self.dictionary.0.get(indices[self.value - 1] as usize),
            None => self.page.values.get(self.value - 1),
        }))
    }

    /// Decodes the next page that has a wanted entry. Returns false if the column ends first.
    #[inline(never)]
    fn load_page(&mut self, source: &mut dyn Source) -> Result<bool, ReadError> {
        if self.chunk.compression_codec() == CompressionCodec::LZO {
            return Err(self.error("is compressed with LZO, which is not read; write the file with zstd or snappy"));
        }
        let mut rows = std::mem::take(&mut self.rows_to_skip);
        let is_seeking = rows > 0;
        while !self.unread.is_empty() {
            let (header, offset) = self.next_header(source)?;
            let known_rows = match header.kind {
                PageKind::Dictionary => {
                    self.unread_dictionary = Some((header, offset));
                    continue;
                }
                _ if self.max.repetition == 0 || header.entries == 0 => Some(header.entries),
                PageKind::DataV2 { rows, .. } => Some(rows),
                PageKind::Data { .. } => None,
            };
            if let Some(skipped) = known_rows.filter(|&known| known as u64 <= rows) {
                rows -= skipped as u64;
                continue;
            }
            let (levels, body) = self.read_body(source, &header, offset)?;
            let (mut page, start) = self.decode_levels(&header, &levels, &body).ok_or_else(|| self.bad_page())?;
            let mut entry = rows as usize;
            if is_seeking && self.max.repetition > 0 {
                // A row may go on in the next page, so only the levels tell how many rows start in this one.
                let starts = || page.repetitions.iter().enumerate().filter(|(_, level)| **level == 0);
                let starting = starts().count() as u64;
                if starting <= rows {
                    rows -= starting;
                    continue;
                }
                entry = starts().nth(entry).map_or(0, |(index, _)| index);
            }
            if uses_dictionary(header.encoding) {
                self.load_dictionary(source)?;
            }
            self.decode_values(&mut page, header.encoding, body, start)?;
            (self.entry, self.value) = (entry, self.count_values(&page, entry));
            self.page = page;
            return Ok(true);
        }
        Ok(false)
    }

    fn load_dictionary(&mut self, source: &mut dyn Source) -> Result<(), ReadError> {
        let Some((header, offset)) = self.unread_dictionary.take() else { return Ok(()) };
        let (_, body) = self.read_body(source, &header, offset)?;
        let values = Values::decode(self.chunk.column_descr(), PLAIN, body, 0, header.entries);
        self.dictionary = (values.ok_or_else(|| self.damaged("has a bad dictionary"))?, header.entries);
        Ok(())
    }

    /// Moves past the next page, and returns its header and the offset of its body.
    fn next_header(&mut self, source: &mut dyn Source) -> Result<(PageHeader, u64), ReadError> {
        for limit in HEADER_BYTES {
            let bytes = read_at(source, self.unread.start, limit.min(self.unread.end - self.unread.start) as usize)?;
            let mut rest = &bytes[..];
            let Some(header) = PageHeader::take(&mut rest) else { continue };
            let offset = self.unread.start + (bytes.len() - rest.len()) as u64;
            self.unread.start = offset.saturating_add(header.stored_bytes as u64);
            let is_data = header.kind != PageKind::Dictionary;
            if self.unread.start > self.unread.end || (is_data && header.entries as i64 > self.chunk.num_values()) {
                break;
            }
            if header.bytes.max(header.stored_bytes) > MAX_PAGE_BYTES || header.entries > MAX_PAGE_VALUES {
                let limit = MAX_PAGE_BYTES >> 20;
                return Err(self.error(&format!(
                    "has a page of over {limit} MiB or {MAX_PAGE_VALUES} values; write the file with smaller row groups"
                )));
            }
            return Ok((header, offset));
        }
        Err(self.damaged("has a bad page header"))
    }

    /// The levels if the page keeps them apart, and the rest of the page, decompressed.
    fn read_body(
        &self,
        source: &mut dyn Source,
        header: &PageHeader,
        offset: u64,
    ) -> Result<(Vec<u8>, Vec<u8>), ReadError> {
        let mut stored = read_at(source, offset, header.stored_bytes)?;
        if let Some(expected) = header.checksum {
            let mut checksum = flate2::Crc::new();
            checksum.update(&stored);
            if checksum.sum() != expected {
                return Err(self.damaged("has a page that fails its checksum"));
            }
        }
        let (level_bytes, codec) = match header.kind {
            PageKind::DataV2 { repetition_bytes, definition_bytes, is_compressed, .. } => (
                repetition_bytes.saturating_add(definition_bytes),
                if is_compressed { self.chunk.compression_codec() } else { CompressionCodec::UNCOMPRESSED },
            ),
            _ => (0, self.chunk.compression_codec()),
        };
        if level_bytes > stored.len().min(header.bytes) {
            return Err(self.bad_page());
        }
        let levels = stored.drain(..level_bytes).collect();
        let body = decompress(codec, stored, header.bytes - level_bytes);
        Ok((levels, body.ok_or_else(|| self.damaged("has a page that cannot be decompressed"))?))
    }

    /// Returns a page without values, and the offset in `body` where those start.
    fn decode_levels(&self, header: &PageHeader, levels: &[u8], body: &[u8]) -> Option<(DataPage, usize)> {
        let mut rest = body;
        let (repetitions, definitions) = match header.kind {
            PageKind::Data { rle_repetition, rle_definition } => (
                take_levels(&mut rest, self.max.repetition, rle_repetition)?,
                take_levels(&mut rest, self.max.definition, rle_definition)?,
            ),
            PageKind::DataV2 { repetition_bytes, .. } => levels.split_at(repetition_bytes),
            PageKind::Dictionary => return None,
        };
        let decode = |encoded, max: u8| {
            let Some(top_bit) = max.checked_ilog2() else { return Some(Vec::new()) };
            let levels = hybrid(encoded, top_bit as usize + 1, header.entries, |level| level as u8)?;
            (levels.iter().copied().max() <= Some(max)).then_some(levels)
        };
        let (repetitions, definitions) =
            (decode(repetitions, self.max.repetition)?, decode(definitions, self.max.definition)?);
        if let PageKind::DataV2 { rows, .. } = header.kind {
            (repetitions.is_empty() || repetitions.iter().filter(|&&level| level == 0).count() == rows).then_some(())?;
        }
        let page = DataPage { entries: header.entries, repetitions, definitions, ..DataPage::default() };
        Some((page, body.len() - rest.len()))
    }

    fn decode_values(&self, page: &mut DataPage, encoding: i64, body: Vec<u8>, start: usize) -> Result<(), ReadError> {
        let count = self.count_values(page, page.entries);
        if encoding > BYTE_STREAM_SPLIT {
            return Err(self.error(&format!("has the encoding {encoding}, which is not read; write it with another")));
        }
        if uses_dictionary(encoding) {
            let indices = encodings::indices(&body[start..], count, self.dictionary.1);
            page.indices = Some(indices.ok_or_else(|| self.bad_page())?);
        } else {
            let values = Values::decode(self.chunk.column_descr(), encoding, body, start, count);
            page.values = values.ok_or_else(|| self.bad_page())?;
        }
        Ok(())
    }

    /// How many of a page's first `entries` are not null.
    fn count_values(&self, page: &DataPage, entries: usize) -> usize {
        match self.max.definition {
            0 => entries,
            max => page.definitions[..entries].iter().filter(|&&level| level == max).count(),
        }
    }

    fn bad_page(&self) -> ReadError {
        self.damaged("has a page that cannot be decoded")
    }

    #[cold]
    fn damaged(&self, problem: &str) -> ReadError {
        self.error(&format!("{problem}; {REPAIR}"))
    }

    fn error(&self, problem: &str) -> ReadError {
        ReadError::new(format!("its column {} {problem}", self.chunk.column_path().string()))
    }
}

/// Takes the encoded levels of one kind from the start of a page of the first version.
fn take_levels<'a>(body: &mut &'a [u8], max: u8, is_rle: bool) -> Option<&'a [u8]> {
    if max == 0 {
        return Some(&[]);
    }
    let length = u32::from_le_bytes(*body.split_off(..4)?.first_chunk()?);
    body.split_off(..length as usize).filter(|_| is_rle)
}
