//! Decodes the values of a page to the bytes that the plain encoding has for each. `None` means damage.

use parquet::basic::Type as PhysicalType;
use parquet::schema::types::ColumnDescriptor;

use super::bits::{hybrid, take_deltas, unpack};
use crate::limits::MAX_PAGE_BYTES;

pub const PLAIN: i64 = 0;
const PLAIN_DICTIONARY: i64 = 2;
const RLE: i64 = 3;
const DELTA_BINARY_PACKED: i64 = 5;
const DELTA_LENGTH_BYTE_ARRAY: i64 = 6;
const DELTA_BYTE_ARRAY: i64 = 7;
const RLE_DICTIONARY: i64 = 8;
pub const BYTE_STREAM_SPLIT: i64 = 9;

/// The values of a page that are not null. A boolean is one byte.
#[derive(Default)]
pub struct Values {
    bytes: Vec<u8>,
    /// For values of one size, the size and where the first starts.
    fixed: Option<(usize, usize)>,
    /// Otherwise, where each starts and ends.
    ranges: Vec<[u32; 2]>,
}

impl Values {
    /// Decodes the `count` values that begin at `start` in a page.
    pub fn decode(column: &ColumnDescriptor, encoding: i64, page: Vec<u8>, start: usize, count: usize) -> Option<Self> {
        let mut encoded = page.get(start..)?;
        let size = match column.physical_type() {
            _ if count == 0 => return Some(Self::default()),
            PhysicalType::BOOLEAN => return Some(Self::of_size(1, booleans(encoding, encoded, count)?)),
            PhysicalType::BYTE_ARRAY => return Self::byte_arrays(encoding, page, start, count),
            PhysicalType::INT32 | PhysicalType::FLOAT => 4,
            PhysicalType::INT64 | PhysicalType::DOUBLE => 8,
            PhysicalType::INT96 => 12,
            PhysicalType::FIXED_LEN_BYTE_ARRAY => usize::try_from(column.type_length()).ok()?,
        };
        let total = size.checked_mul(count)?;
        match encoding {
            PLAIN if total <= encoded.len() => {
                Some(Self { bytes: page, fixed: Some((size, start)), ranges: Vec::new() })
            }
            BYTE_STREAM_SPLIT if total == encoded.len() => {
                Some(Self::of_size(size, (0..total).map(|byte| encoded[byte % size * count + byte / size]).collect()))
            }
            DELTA_BINARY_PACKED if size <= 8 => {
                let numbers = take_deltas(&mut encoded, count)?.into_iter();
                Some(Self::of_size(size, numbers.flat_map(|each| each.to_le_bytes().into_iter().take(size)).collect()))
            }
            DELTA_BYTE_ARRAY => Self::byte_arrays(encoding, page, start, count)
                .filter(|values| values.ranges.iter().all(|[start, end]| (end - start) as usize == size)),
            _ => None,
        }
    }

    /// Panics unless `index` is below the count that was decoded.
    #[inline(always)]
    pub fn get(&self, index: usize) -> &[u8] {
        match self.fixed {
            Some((size, start)) => &self.bytes[start + index * size..][..size],
            None => &self.bytes[self.ranges[index][0] as usize..self.ranges[index][1] as usize],
        }
    }

    fn of_size(size: usize, bytes: Vec<u8>) -> Self {
        Self { bytes, fixed: Some((size, 0)), ranges: Vec::new() }
    }

    fn byte_arrays(encoding: i64, page: Vec<u8>, start: usize, count: usize) -> Option<Self> {
        let mut rest = &page[start..];
        let prefixes = if encoding == DELTA_BYTE_ARRAY { Some(take_deltas(&mut rest, count)?) } else { None };
        let lengths = match encoding {
            PLAIN => None,
            DELTA_LENGTH_BYTE_ARRAY | DELTA_BYTE_ARRAY => Some(take_deltas(&mut rest, count)?),
            _ => return None,
        };
        let mut ranges = Vec::with_capacity(count.min(rest.len()));
        for index in 0..count {
            let length = match &lengths {
                Some(lengths) => lengths[index] as u32,
                None => u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?),
            };
            rest.split_off(..length as usize)?;
            let end = (page.len() - rest.len()) as u32;
            ranges.push([end - length, end]);
        }
        let values = Self { bytes: page, fixed: None, ranges };
        match prefixes {
            Some(prefixes) => values.after_prefixes(&prefixes),
            None => Some(values),
        }
    }

    /// Puts before each value the given number of bytes from the start of the whole value before it.
    fn after_prefixes(&self, prefixes: &[i64]) -> Option<Self> {
        let (mut whole, mut previous) = (Self::default(), 0);
        for (index, &prefix) in prefixes.iter().enumerate() {
            let (start, prefix) = (whole.bytes.len(), prefix as u32 as usize);
            (prefix <= start - previous && start <= MAX_PAGE_BYTES).then_some(())?;
            whole.bytes.extend_from_within(previous..previous + prefix);
            whole.bytes.extend_from_slice(self.get(index));
            whole.ranges.push([start as u32, whole.bytes.len() as u32]);
            previous = start;
        }
        Some(whole)
    }
}

fn booleans(encoding: i64, encoded: &[u8], count: usize) -> Option<Vec<u8>> {
    match encoding {
        PLAIN if count.div_ceil(8) <= encoded.len() => {
            Some((0..count).map(|index| unpack(encoded, 1, index) as u8).collect())
        }
        // The runs follow their length.
        RLE => hybrid(encoded.get(4..)?, 1, count, |bit| bit as u8),
        _ => None,
    }
}

pub fn uses_dictionary(encoding: i64) -> bool {
    matches!(encoding, PLAIN_DICTIONARY | RLE_DICTIONARY)
}

/// Decodes `count` indices into a dictionary of `size` values.
pub fn indices(encoded: &[u8], count: usize, size: usize) -> Option<Vec<u32>> {
    let (&width, encoded) = encoded.split_first().or((count == 0).then_some((&0, &[])))?;
    let indices = hybrid(encoded, width.into(), count, |index| index as u32)?;
    indices.iter().all(|&index| (index as usize) < size).then_some(indices)
}
