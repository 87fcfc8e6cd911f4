//! Collects the values of one column of a row group, in the plain encoding.

use chrono::NaiveDateTime;

use crate::model::value::Value;

/// A page ends once its values take this much.
const PAGE_BYTES: usize = 256 << 10;
/// What a value counts towards the size of its row group, apart from the content of a byte array.
const VALUE_BYTES: usize = 8;

/// The entries of a page.
#[derive(Default)]
pub struct PlainPage {
    /// Those that are not null. A boolean is a whole byte.
    pub values: Vec<u8>,
    pub entries: u32,
    /// The indices of those that are null.
    pub nulls: Vec<u32>,
}

impl PlainPage {
    /// How many entries are not null.
    pub fn value_count(&self) -> usize {
        self.entries as usize - self.nulls.len()
    }

    /// The values of a page of byte arrays, without their lengths.
    pub fn byte_arrays(&self) -> impl Iterator<Item = &[u8]> {
        let mut rest = &self.values[..];
        std::iter::from_fn(move || {
            let length = u32::from_le_bytes(*rest.split_off(..4)?.first_chunk()?);
            rest.split_off(..length as usize)
        })
    }
}

#[derive(Default)]
pub struct ColumnBuffer {
    full_pages: Vec<PlainPage>,
    page: PlainPage,
    /// Whether a time had digits beyond its microseconds.
    pub lost_nanoseconds: bool,
}

impl ColumnBuffer {
    /// Returns about how many bytes the value takes.
    #[inline(always)]
    pub fn push(&mut self, value: &Value<'_>) -> usize {
        match *value {
            Value::Text(text) => return self.push_with(|bytes| bytes.extend_from_slice(text.as_bytes())),
            Value::Binary(binary) => return self.push_with(|bytes| bytes.extend_from_slice(binary)),
            Value::Null => self.push_null(),
            Value::Boolean(truth) => self.push_fixed([truth.into()]),
            Value::Integer(number) => self.push_fixed(number.to_le_bytes()),
            Value::Real(number) => self.push_fixed(number.to_le_bytes()),
            Value::Date(day) => self.push_fixed(day.to_epoch_days().to_le_bytes()),
            Value::DateTime(time) => self.push_time(time),
            Value::ZonedDateTime(time) => self.push_time(time.naive_utc()),
        }
        VALUE_BYTES
    }

    /// Adds the byte array that `write` appends, and returns about how many bytes it takes.
    #[inline(always)]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> usize {
        let values = &mut self.page.values;
        values.extend_from_slice(&[0; 4]);
        let start = values.len();
        write(values);
        let length = values.len() - start;
        values[start - 4..][..4].copy_from_slice(&(length as u32).to_le_bytes());
        self.end_entry();
        length + VALUE_BYTES
    }

    #[inline(always)]
    pub fn push_fixed<const N: usize>(&mut self, bytes: [u8; N]) {
        self.page.values.extend_from_slice(&bytes);
        self.end_entry();
    }

    fn push_null(&mut self) {
        self.page.nulls.push(self.page.entries);
        self.end_entry();
    }

    fn push_time(&mut self, time: NaiveDateTime) {
        self.lost_nanoseconds |= !time.and_utc().timestamp_subsec_nanos().is_multiple_of(1000);
        self.push_fixed(time.and_utc().timestamp_micros().to_le_bytes());
    }

    #[inline(always)]
    fn end_entry(&mut self) {
        self.page.entries += 1;
        if self.page.values.len() >= PAGE_BYTES {
            self.end_page();
        }
    }

    #[cold]
    fn end_page(&mut self) {
        // The last value of a page reaches beyond its size.
        let next = PlainPage { values: Vec::with_capacity(PAGE_BYTES + PAGE_BYTES / 16), ..PlainPage::default() };
        self.full_pages.push(std::mem::replace(&mut self.page, next));
    }

    /// Takes all the pages, of which none is empty.
    pub fn take_pages(&mut self) -> Vec<PlainPage> {
        if self.page.entries > 0 {
            self.full_pages.push(std::mem::take(&mut self.page));
        }
        std::mem::take(&mut self.full_pages)
    }
}
