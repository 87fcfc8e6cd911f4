//! The least and the greatest value of a column in a row group, by which readers skip row groups.

use parquet::basic::Type as PhysicalType;
use parquet::file::statistics::{Statistics, ValueStatistics};
use serde::{Deserialize, Serialize};

use super::buffer::PlainPage;

/// Longer texts would swell the footer.
const MAX_TEXT_BYTES: usize = 64;

#[derive(Serialize, Deserialize)]
pub enum Extremes {
    Unknown,
    Integers([i64; 2]),
    Reals([f64; 2]),
    Texts([Vec<u8>; 2]),
}

impl Extremes {
    /// They are unknown for byte arrays.
    pub fn of_numbers(pages: &[PlainPage], physical: PhysicalType) -> Self {
        match physical {
            PhysicalType::BOOLEAN => integers(pages, |[byte]| byte.into()),
            PhysicalType::INT32 => integers(pages, |bytes| i32::from_le_bytes(bytes).into()),
            PhysicalType::INT64 => integers(pages, i64::from_le_bytes),
            PhysicalType::FLOAT => reals(pages, |bytes| f32::from_le_bytes(bytes).into()),
            PhysicalType::DOUBLE => reals(pages, f64::from_le_bytes),
            _ => Self::Unknown,
        }
    }

    pub fn of_texts(page: &PlainPage) -> Self {
        match page.byte_arrays().min().zip(page.byte_arrays().max()) {
            Some((min, max)) if min.len().max(max.len()) <= MAX_TEXT_BYTES => Self::Texts([min.into(), max.into()]),
            _ => Self::Unknown,
        }
    }

    pub fn into_statistics(self, physical: PhysicalType, nulls: u64) -> Statistics {
        fn statistics<T>(extremes: Option<[T; 2]>, nulls: u64) -> ValueStatistics<T> {
            let (min, max) = extremes.map(|[min, max]| (min, max)).unzip();
            ValueStatistics::new(min, max, None, Some(nulls), false)
        }
        // A reader that does not know a column's order looks only at the older fields, which numbers may fill too.
        fn of_numbers<T>(extremes: Option<[T; 2]>, nulls: u64) -> ValueStatistics<T> {
            statistics(extremes, nulls).with_backwards_compatible_min_max(true)
        }
        let (integers, reals, texts) = match self {
            Self::Unknown => (None, None, None),
            Self::Integers(pair) => (Some(pair), None, None),
            Self::Reals(pair) => (None, Some(pair), None),
            Self::Texts(pair) => (None, None, Some(pair.map(Into::into))),
        };
        let nans = reals.and(Some(0));
        match physical {
            PhysicalType::BOOLEAN => Statistics::Boolean(statistics(integers.map(|pair| pair.map(|n| n == 1)), nulls)),
            PhysicalType::INT32 => Statistics::Int32(of_numbers(integers.map(|pair| pair.map(|n| n as i32)), nulls)),
            PhysicalType::INT64 => Statistics::Int64(of_numbers(integers, nulls)),
            PhysicalType::FLOAT => {
                Statistics::Float(of_numbers(reals.map(|pair| pair.map(|n| n as f32)), nulls).with_nan_count(nans))
            }
            PhysicalType::DOUBLE => Statistics::Double(of_numbers(reals, nulls).with_nan_count(nans)),
            _ => Statistics::ByteArray(statistics(texts, nulls)),
        }
    }
}

fn values<const N: usize>(pages: &[PlainPage]) -> impl Iterator<Item = [u8; N]> {
    pages.iter().flat_map(|page| page.values.as_chunks().0).copied()
}

fn integers<const N: usize>(pages: &[PlainPage], read: impl Fn([u8; N]) -> i64) -> Extremes {
    let [min, max] = values(pages).map(read).fold([i64::MAX, i64::MIN], |[min, max], n| [min.min(n), max.max(n)]);
    if min <= max { Extremes::Integers([min, max]) } else { Extremes::Unknown }
}

/// They are unknown if any value is NaN, which readers order in different ways.
fn reals<const N: usize>(pages: &[PlainPage], read: impl Fn([u8; N]) -> f64) -> Extremes {
    let (mut min, mut max, mut has_nan) = (f64::INFINITY, f64::NEG_INFINITY, false);
    values(pages).map(read).for_each(|number| {
        // `f64::min` is a call in Wasm.
        min = if number < min { number } else { min };
        max = if number > max { number } else { max };
        has_nan |= number.is_nan();
    });
    // The format asks that a zero at either end includes both signs.
    let extremes = [if min == 0.0 { -0.0 } else { min }, if max == 0.0 { 0.0 } else { max }];
    if min <= max && !has_nan { Extremes::Reals(extremes) } else { Extremes::Unknown }
}
