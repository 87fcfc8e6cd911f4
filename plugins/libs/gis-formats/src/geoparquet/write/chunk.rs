//! Encodes and compresses the pages of one column of a row group.

use parquet::basic::{Compression, Encoding, LogicalType, Type as PhysicalType};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};
use serde::{Deserialize, Serialize};
use taskbag_sdk::{Blob, Result};

use super::bits;
use super::buffer::PlainPage;
use super::dictionary::Dictionary;
use super::extremes::Extremes;
use crate::write::text::BlobBuffer;

/// What the footer says of a chunk, apart from where it lies.
#[derive(Serialize, Deserialize)]
pub struct Chunk {
    /// The size of all its pages in the file, and once they are decompressed.
    pub stored_bytes: i64,
    pub bytes: i64,
    /// The size in the file of its dictionary, which comes first, or 0 if it has none.
    dictionary_bytes: i64,
    /// The size of its byte arrays, which a dictionary hides.
    content_bytes: Option<i64>,
    nulls: u64,
    extremes: Extremes,
}

impl Chunk {
    pub fn into_metadata(self, column: ColumnDescPtr, rows: i64, offset: i64) -> Result<ColumnChunkMetaData> {
        let has_dictionary = self.dictionary_bytes > 0;
        let mut encodings = vec![Encoding::PLAIN, Encoding::RLE];
        encodings.extend(has_dictionary.then_some(Encoding::RLE_DICTIONARY));
        let statistics = self.extremes.into_statistics(column.physical_type(), self.nulls);
        let metadata = ColumnChunkMetaData::builder(column)
            .set_encodings(encodings)
            .set_compression(Compression::SNAPPY)
            .set_num_values(rows)
            .set_total_compressed_size(self.stored_bytes)
            .set_total_uncompressed_size(self.bytes)
            .set_dictionary_page_offset(has_dictionary.then_some(offset))
            .set_data_page_offset(offset + self.dictionary_bytes)
            .set_unencoded_byte_array_data_bytes(self.content_bytes)
            .set_statistics(statistics);
        Ok(metadata.build()?)
    }
}

/// Writes one chunk after another to a blob.
pub struct ChunkWriter {
    out: BlobBuffer,
    compressor: snap::raw::Encoder,
    /// The page being written, before it is compressed.
    body: Vec<u8>,
}

impl ChunkWriter {
    pub fn new() -> Self {
        Self { out: BlobBuffer::default(), compressor: snap::raw::Encoder::new(), body: Vec::new() }
    }

    pub fn write(&mut self, column: &ColumnDescriptor, pages: &[PlainPage]) -> Result<Chunk> {
        let physical = column.physical_type();
        let content_bytes = |page: &PlainPage| (page.values.len() - size_of::<u32>() * page.value_count()) as i64;
        let mut chunk = Chunk {
            stored_bytes: 0,
            bytes: 0,
            dictionary_bytes: 0,
            content_bytes: (physical == PhysicalType::BYTE_ARRAY).then(|| pages.iter().map(content_bytes).sum()),
            nulls: pages.iter().map(|page| page.nulls.len() as u64).sum(),
            extremes: Extremes::of_numbers(pages, physical),
        };
        let is_text = column.logical_type_ref() == Some(&LogicalType::String);
        match is_text.then(|| Dictionary::of(pages)).flatten() {
            Some(dictionary) => self.write_with_dictionary(&dictionary, pages, &mut chunk)?,
            None => pages.iter().try_for_each(|page| self.write_plain(page, physical, &mut chunk))?,
        }
        Ok(chunk)
    }

    pub fn finish(self) -> Result<Blob> {
        self.out.finish()
    }

    fn write_plain(&mut self, page: &PlainPage, physical: PhysicalType, chunk: &mut Chunk) -> Result<()> {
        bits::levels(&mut self.body, page);
        match physical {
            PhysicalType::BOOLEAN => bits::pack(&mut self.body, page.values.iter().map(|&truth| truth.into()), 1),
            _ => self.body.extend_from_slice(&page.values),
        }
        self.end_data_page(page.entries, Encoding::PLAIN, chunk)
    }

    fn write_with_dictionary(&mut self, dictionary: &Dictionary, pages: &[PlainPage], chunk: &mut Chunk) -> Result<()> {
        let num_values = dictionary.page.entries;
        self.body.extend_from_slice(&dictionary.page.values);
        let buf = self.compressor.compress_vec(&self.body)?.into();
        self.end_page(Page::DictionaryPage { buf, num_values, encoding: Encoding::PLAIN, is_sorted: false }, chunk)?;
        (chunk.dictionary_bytes, chunk.extremes) = (chunk.stored_bytes, Extremes::of_texts(&dictionary.page));
        let mut first = 0;
        for page in pages {
            bits::levels(&mut self.body, page);
            bits::indices(&mut self.body, &dictionary.indices[first..][..page.value_count()], num_values as usize);
            self.end_data_page(page.entries, Encoding::RLE_DICTIONARY, chunk)?;
            first += page.value_count();
        }
        Ok(())
    }

    fn end_data_page(&mut self, num_values: u32, encoding: Encoding, chunk: &mut Chunk) -> Result<()> {
        let page = Page::DataPage {
            buf: self.compressor.compress_vec(&self.body)?.into(),
            num_values,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        self.end_page(page, chunk)
    }

    /// `page` holds the body, compressed.
    fn end_page(&mut self, page: Page, chunk: &mut Chunk) -> Result<()> {
        let mut sink = TrackedWrite::new(&mut self.out.pending);
        let written = SerializedPageWriter::new(&mut sink).write_page(CompressedPage::new(page, self.body.len()))?;
        sink.into_inner()?;
        chunk.stored_bytes += written.compressed_size as i64;
        chunk.bytes += written.uncompressed_size as i64;
        self.body.clear();
        self.out.flush_if_full()
    }
}
