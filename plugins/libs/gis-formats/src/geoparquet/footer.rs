//! Reads and checks the metadata at the end of a file.

use std::io::SeekFrom;

use parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy, RowGroupMetaData,
};

use super::thrift::Struct;
use crate::error::{COPY_AGAIN, REPAIR, ReadError};
use crate::files::{Source, read_at};
use crate::limits::{MAX_FOOTER_BYTES, MAX_NESTING};

pub const MAGIC: &[u8] = b"PAR1";
/// The footer's length, and then [`MAGIC`] again.
const TAIL_BYTES: usize = 8;
/// The numbers of two fields in `parquet.thrift`.
const SCHEMA_FIELD: i64 = 2;
const CHILD_COUNT_FIELD: i64 = 5;

pub fn read(source: &mut dyn Source) -> Result<ParquetMetaData, ReadError> {
    read_with_statistics(source, &[])
}

/// Also decodes the statistics of the columns with these indices.
pub fn read_with_statistics(source: &mut dyn Source, columns: &[usize]) -> Result<ParquetMetaData, ReadError> {
    let size = source.seek(SeekFrom::End(0))?;
    let end = size.saturating_sub(TAIL_BYTES as u64);
    let length = match read_at(source, end, TAIL_BYTES)?.split_first_chunk() {
        Some((&length, MAGIC)) => u32::from_le_bytes(length),
        Some((_, b"PARE")) => return Err(ReadError::new("it is encrypted; write a copy that is not")),
        _ => return Err(ReadError::new(format!("it has no Parquet footer; {COPY_AGAIN}"))),
    };
    let start = end.checked_sub(length.into()).ok_or_else(|| damaged("its length is false"))?;
    if length as usize > MAX_FOOTER_BYTES {
        let limit = MAX_FOOTER_BYTES >> 20;
        return Err(ReadError::new(format!("its footer is over {limit} MiB; write it with fewer row groups")));
    }
    let bytes = read_at(source, start, length as usize)?;
    check_nesting(&bytes)?;
    // Given the schema that was checked, the library passes over any second one in the footer.
    let options = ParquetMetaDataOptions::new()
        .with_schema(ParquetMetaDataReader::decode_schema(&bytes).map_err(damaged)?)
        .with_column_stats_policy(ParquetStatisticsPolicy::skip_except(columns))
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let footer = ParquetMetaDataReader::decode_metadata_with_options(&bytes, Some(&options)).map_err(damaged)?;

    let rows = footer.row_groups().iter().try_fold(0_i64, |rows, group| rows.checked_add(group.num_rows()));
    let columns = footer.file_metadata().schema_descr().num_columns();
    let is_sound = |group| fits(group, columns, start);
    if rows != Some(footer.file_metadata().num_rows()) || !footer.row_groups().iter().all(is_sound) {
        return Err(damaged("its row groups do not add up"));
    }
    Ok(footer)
}

/// The library recurses through a schema without a limit. The footer lists its nodes depth first.
fn check_nesting(mut footer: &[u8]) -> Result<(), ReadError> {
    let start = Struct::take_up_to(&mut footer, SCHEMA_FIELD).ok_or_else(|| damaged("its schema cannot be read"))?;
    // For each group around the next node, how many of its children are still to come.
    let mut unread_children = Vec::new();
    for node in start.children(SCHEMA_FIELD) {
        while unread_children.pop_if(|count| *count == 0).is_some() {}
        if let Some(count) = unread_children.last_mut() {
            *count -= 1;
        }
        unread_children.extend(node.number(CHILD_COUNT_FIELD).filter(|&count| count != 0).map(i64::unsigned_abs));
        if unread_children.len() > MAX_NESTING {
            return Err(ReadError::new(format!("its columns are nested over {MAX_NESTING} deep; flatten them")));
        }
    }
    Ok(())
}

/// Whether a row group has every column, each with a value for every row, within the first `bytes` of the file.
fn fits(group: &RowGroupMetaData, columns: usize, bytes: u64) -> bool {
    let has_columns = group.num_rows() >= 0 && group.num_columns() == columns;
    has_columns
        && group.columns().iter().all(|chunk| {
            let sizes =
                [chunk.data_page_offset(), chunk.dictionary_page_offset().unwrap_or(0), chunk.compressed_size()];
            chunk.num_values() >= group.num_rows() && sizes.iter().all(|size| size.cast_unsigned() <= bytes)
        })
}

pub fn damaged(problem: impl std::fmt::Display) -> ReadError {
    ReadError::new(format!("its footer is damaged: {problem}; {REPAIR}"))
}
