//! Parquet's encodings of integers: runs mixed with packed bits, and packed differences. `None` means damage.

use crate::geoparquet::thrift::take_varint;

/// The number of `width` bits at `index`, where the lowest bits come first. Missing bytes count as zeros.
#[inline(always)]
pub fn unpack(packed: &[u8], width: usize, index: usize) -> u64 {
    let bit = index as u64 * width as u64;
    let (rest, shift) = (packed.get((bit / 8) as usize..).unwrap_or_default(), bit % 8);
    let word = match rest.first_chunk() {
        Some(&eight) if width <= 56 => u64::from_le_bytes(eight) >> shift,
        _ => (rest.iter().take(9).rev().fold(0, |word, &byte| word << 8 | u128::from(byte)) >> shift) as u64,
    };
    word & u64::MAX.checked_shr(64 - width as u32).unwrap_or(0)
}

/// Decodes `count` numbers of at most 32 bits from the hybrid of runs and packed bits, and narrows each with `cast`.
pub fn hybrid<T: Copy>(mut bytes: &[u8], width: usize, count: usize, cast: impl Fn(u64) -> T) -> Option<Vec<T>> {
    (width <= 32).then_some(())?;
    let mut numbers = Vec::new();
    while numbers.len() < count {
        let head: u64 = take_varint(&mut bytes)?;
        let left = (count - numbers.len()) as u64;
        if head & 1 == 0 {
            let number = unpack(bytes.split_off(..width.div_ceil(8))?, width, 0);
            numbers.resize(numbers.len() + (head >> 1).min(left) as usize, cast(number));
        } else {
            let length = (head >> 1).saturating_mul(8).min(left) as usize;
            let packed = bytes.split_off(..(length * width).div_ceil(8))?;
            numbers.extend((0..length).map(|index| cast(unpack(packed, width, index))));
        }
    }
    Some(numbers)
}

/// Takes `count` integers in the encoding `DELTA_BINARY_PACKED`.
pub fn take_deltas(bytes: &mut &[u8], count: usize) -> Option<Vec<i64>> {
    let mut take_size = || usize::try_from(take_varint::<u32>(bytes)?).ok();
    let (block_size, miniblocks, declared_count) = (take_size()?, take_size()?, take_size()?);
    let miniblock_size = block_size.checked_div(miniblocks).filter(|&size| size > 0 && size.is_multiple_of(8))?;
    (declared_count == count).then_some(())?;
    let mut last: i64 = take_varint(bytes)?;
    let mut numbers = vec![last; count.min(1)];
    while numbers.len() < count {
        let min_delta: i64 = take_varint(bytes)?;
        for &width in bytes.split_off(..miniblocks)? {
            let (width, length) = (usize::from(width), miniblock_size.min(count - numbers.len()));
            if length == 0 {
                break;
            }
            (width <= 64).then_some(())?;
            let packed = bytes.split_off(..(miniblock_size / 8).checked_mul(width)?)?;
            for index in 0..length {
                last = last.wrapping_add(min_delta).wrapping_add(unpack(packed, width, index).cast_signed());
                numbers.push(last);
            }
        }
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_and_packed_bits_are_mixed() {
        // Three fives, and then the specification's example of 0 to 7 in three bits each.
        let bytes = [3 << 1, 5, 1 << 1 | 1, 0b1000_1000, 0b1100_0110, 0b1111_1010];
        assert_eq!(hybrid(&bytes, 3, 11, |number| number), Some(vec![5, 5, 5, 0, 1, 2, 3, 4, 5, 6, 7]));
        assert_eq!(hybrid(&bytes, 3, 12, |number| number), None);
    }

    #[test]
    fn wide_numbers_cross_nine_bytes() {
        let packed = (u128::from(u64::MAX >> 2) << 63).to_le_bytes();
        assert_eq!([0, 1].map(|index| unpack(&packed, 63, index)), [0, u64::MAX >> 2]);
    }
}
