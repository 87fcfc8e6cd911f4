//! A feature's values, packed into bytes that can be stored and passed between tasks as they are.
//!
//! Each value is the index of its field in two bytes, a tag, a number in four or eight, and any further content.
//! Numbers of variable length would be a little shorter, and several times as slow to read.

use chrono::{DateTime, FixedOffset, NaiveDate};

use super::value::Value;

const BOOLEAN: u8 = 0;
const INTEGER: u8 = 1;
const REAL: u8 = 2;
const DATE: u8 = 3;
/// For these two, the number is seconds, and the content is nanoseconds and the offset from UTC.
const DATE_TIME: u8 = 4;
const ZONED_DATE_TIME: u8 = 5;
/// For these two, the number is the length of the content.
const TEXT: u8 = 6;
const BINARY: u8 = 7;
/// It is set in the tag if the number takes eight bytes.
const WIDE: u8 = 0x80;

const MAX_HEAD_BYTES: usize = 11;

/// A feature's values, each with the index of its field. Nulls are left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Values(Vec<u8>);

impl Values {
    /// The values whose packed form is `bytes`. `field` gives each its new index, or `None` to leave it out.
    pub fn from_bytes(bytes: &[u8], field: &dyn Fn(usize) -> Option<usize>) -> Self {
        let mut values = Self::default();
        values.extend_from_bytes(bytes, field);
        values
    }

    /// Adds what [`from_bytes`](Self::from_bytes) would hold.
    pub fn extend_from_bytes(&mut self, mut bytes: &[u8], field: &dyn Fn(usize) -> Option<usize>) {
        while let Some((index, packed)) = Packed::take(&mut bytes) {
            if let Some(index) = field(index) {
                self.0.reserve(MAX_HEAD_BYTES + packed.content.len() + bytes.len());
                packed.put(index, &mut self.0);
            }
        }
    }

    /// Each value in the order in which it was added. From a reader, an index is one in
    /// [`Reading::fields`](crate::Reading::fields), and none comes twice.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, Value<'_>)> + Clone {
        Self::decode(&self.0)
    }

    /// The packed form.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Like [`iter`](Self::iter), for the values whose packed form is `bytes`.
    #[inline]
    pub fn decode(bytes: &[u8]) -> impl Iterator<Item = (usize, Value<'_>)> + Clone {
        Decoder(bytes)
    }

    /// Removes all values, and keeps the memory.
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds a value, unless it is null. Panics if `field` is over 65,535.
    #[inline]
    pub fn push(&mut self, field: usize, value: Value<'_>) {
        let (tag, number, content): (_, _, &[u8]) = match value {
            Value::Null => return,
            Value::Boolean(truth) => (BOOLEAN, truth.into(), &[]),
            Value::Integer(number) => (INTEGER, number, &[]),
            Value::Real(number) => (REAL, number.to_bits().cast_signed(), &[]),
            Value::Date(day) => (DATE, day.to_epoch_days().into(), &[]),
            Value::DateTime(time) => return self.push_time(field, DATE_TIME, time.and_utc().into()),
            Value::ZonedDateTime(time) => return self.push_time(field, ZONED_DATE_TIME, time),
            Value::Text(text) => (TEXT, text.len() as i64, text.as_bytes()),
            Value::Binary(bytes) => (BINARY, bytes.len() as i64, bytes),
        };
        Packed { tag, number, content }.put(field, &mut self.0);
    }

    fn push_time(&mut self, field: usize, tag: u8, time: DateTime<FixedOffset>) {
        let content = [time.timestamp_subsec_nanos().to_le_bytes(), time.offset().local_minus_utc().to_le_bytes()];
        Packed { tag, number: time.timestamp(), content: content.as_flattened() }.put(field, &mut self.0);
    }
}

#[derive(Clone)]
struct Decoder<'a>(&'a [u8]);

impl<'a> Iterator for Decoder<'a> {
    type Item = (usize, Value<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (field, packed @ Packed { tag, number, content }) = Packed::take(&mut self.0)?;
        let value = match tag {
            INTEGER => Value::Integer(number),
            REAL => Value::Real(f64::from_bits(number.cast_unsigned())),
            TEXT => Value::Text(str::from_utf8(content).ok()?),
            _ => packed.rarer_value()?,
        };
        Some((field, value))
    }
}

/// One value.
#[derive(Clone, Copy)]
struct Packed<'a> {
    tag: u8,
    number: i64,
    content: &'a [u8],
}

impl<'a> Packed<'a> {
    #[inline(always)]
    fn put(self, field: usize, out: &mut Vec<u8>) {
        let [low, high] = u16::try_from(field).expect("a table has fewer fields").to_le_bytes();
        let is_narrow = i32::try_from(self.number).is_ok();
        let end = out.len() + MAX_HEAD_BYTES - if is_narrow { 4 } else { 0 };
        // In Wasm, a copy whose size is not fixed is a call to the host.
        out.extend_from_slice(&[low, high, if is_narrow { self.tag } else { self.tag | WIDE }]);
        out.extend_from_slice(&self.number.to_le_bytes());
        out.truncate(end);
        if !self.content.is_empty() {
            out.extend_from_slice(self.content);
        }
    }

    /// Also returns the index of its field.
    #[inline(always)]
    fn take(bytes: &mut &'a [u8]) -> Option<(usize, Self)> {
        let [low, high, tag] = take_array(bytes)?;
        let number = match tag & WIDE {
            0 => i32::from_le_bytes(take_array(bytes)?).into(),
            _ => i64::from_le_bytes(take_array(bytes)?),
        };
        let tag = tag & !WIDE;
        let length = match tag {
            TEXT | BINARY => number as usize,
            DATE_TIME | ZONED_DATE_TIME => 8,
            _ => 0,
        };
        Some((u16::from_le_bytes([low, high]).into(), Self { tag, number, content: bytes.split_off(..length)? }))
    }

    fn rarer_value(mut self) -> Option<Value<'a>> {
        let mut time = || DateTime::from_timestamp(self.number, u32::from_le_bytes(take_array(&mut self.content)?));
        Some(match self.tag {
            BOOLEAN => Value::Boolean(self.number != 0),
            DATE => Value::Date(NaiveDate::from_epoch_days(self.number as i32)?),
            DATE_TIME => Value::DateTime(time()?.naive_utc()),
            ZONED_DATE_TIME => {
                let (utc, offset) = (time()?, i32::from_le_bytes(take_array(&mut self.content)?));
                Value::ZonedDateTime(utc.with_timezone(&FixedOffset::east_opt(offset)?))
            }
            BINARY => Value::Binary(self.content),
            _ => return None,
        })
    }
}

#[inline(always)]
fn take_array<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (&array, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(array)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::field::FieldKind;

    #[test]
    fn every_kind_of_value_comes_back_under_its_new_field() {
        let parsed = |text, kind| Value::Text(text).cast(kind).unwrap();
        let all = [
            Value::Boolean(true),
            Value::Integer(i32::MIN.into()),
            Value::Integer(1 << 31),
            Value::Real(0.0),
            Value::Real(-0.1),
            Value::Text(""),
            Value::Text("Łódź"),
            Value::Binary(&[0xFF]),
            parsed("1969-12-31", FieldKind::Date),
            parsed("2100-02-28T10:30:00.123456789", FieldKind::DateTime),
            parsed("1969-12-31T23:59:58.25-03:30", FieldKind::ZonedDateTime),
        ];
        let mut values = Values::default();
        all.iter().enumerate().for_each(|(field, &value)| values.push(field, value));
        let spelled = |(field, value): (usize, Value<'_>)| format!("{field} {value:?}");
        assert!(values.iter().map(spelled).eq(all.into_iter().enumerate().map(spelled)));
        let moved = Values::from_bytes(values.as_bytes(), &|field| (field != 6).then_some(field + 300));
        assert!(moved.iter().eq((300..).zip(all).filter(|&(field, _)| field != 306)));
    }
}
