//! Decides into how many pieces a row group is cut. Each piece's task decompresses every page that it has a row of.

use std::collections::BTreeSet;

use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};

/// A value counts as this large at least, since a dictionary hides its size.
const MIN_VALUE_BYTES: u64 = 8;
/// To find a row in a column of lists, a task may have to decompress all the pages before it. So a row group with such
/// a column is cut into this many pieces at most, unless they would be larger than that.
const MAX_NESTED_PIECES: u64 = 4;
const MAX_NESTED_PIECE_BYTES: u64 = 64 << 20;
/// Most writers aim at pages of this size, but end one only after a batch of that many rows, however large they are.
const USUAL_PAGE_BYTES: u64 = 1 << 20;
const BATCH_ROWS: u64 = 1024;
/// The pages at both ends of a piece are decompressed by its neighbours too, so a piece should have several.
const PAGES_PER_PIECE: u64 = 6;

/// How many pieces of about `bytes` to make of some columns of a row group that has rows, and their decoded size in all.
pub fn cut(group: &RowGroupMetaData, columns: &BTreeSet<usize>, bytes: u64) -> (u64, u64) {
    let rows = group.num_rows().cast_unsigned();
    let (stored, decoded) = sizes(group, columns);
    let mut pieces = decoded.div_ceil(bytes.max(1));
    if columns.iter().any(|&column| is_repeated(group, column)) {
        pieces = pieces.min(decoded.div_ceil(MAX_NESTED_PIECE_BYTES).max(MAX_NESTED_PIECES));
    }
    if decoded > USUAL_PAGE_BYTES {
        pieces = pieces.min(decoded.div_ceil(PAGES_PER_PIECE * USUAL_PAGE_BYTES));
    }
    let of_batch = decoded / rows.div_ceil(BATCH_ROWS);
    let largest_page = columns.iter().map(|&column| dictionary_bytes(group.column(column))).fold(of_batch, u64::max);
    if largest_page > 2 * USUAL_PAGE_BYTES {
        pieces = pieces.min(decoded / largest_page);
    }
    // The stored size is known to be true, so a false count of rows cannot make endless blocks.
    (pieces.clamp(1, rows.min(stored.max(1))), decoded)
}

pub fn is_repeated(group: &RowGroupMetaData, column: usize) -> bool {
    group.column(column).column_descr().max_rep_level() > 0
}

/// The size of some columns of a row group in the file, and an estimate of it once they are decoded.
fn sizes(group: &RowGroupMetaData, columns: &BTreeSet<usize>) -> (u64, u64) {
    let (mut stored, mut decoded) = (0_u64, 0_u64);
    for chunk in columns.iter().map(|&column| group.column(column)) {
        let of_values = chunk.num_values().cast_unsigned().saturating_mul(MIN_VALUE_BYTES);
        let declared = chunk.uncompressed_size().max(chunk.unencoded_byte_array_data_bytes().unwrap_or(0));
        stored = stored.saturating_add(chunk.compressed_size().cast_unsigned());
        decoded = decoded.saturating_add(declared.cast_unsigned().max(of_values));
    }
    (stored, decoded.min(stored.saturating_mul(1 << 16)))
}

/// The size of a column's dictionary in the file.
fn dictionary_bytes(chunk: &ColumnChunkMetaData) -> u64 {
    let start = chunk.dictionary_page_offset().filter(|&offset| offset > 0);
    start.map_or(0, |start| (chunk.data_page_offset() - start).max(0).cast_unsigned())
}
