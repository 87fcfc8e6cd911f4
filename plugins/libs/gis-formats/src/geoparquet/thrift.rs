//! Reads as much of Thrift's compact protocol as a page's header and a file's schema use.

use integer_encoding::VarInt;

const MAX_DEPTH: usize = 8;
const MAX_LIST_ITEMS: usize = 1_000_000;
const STRUCT: u8 = 12;

/// The integers, booleans and structs within a struct, by their fields' numbers.
#[derive(Default)]
pub struct Struct {
    numbers: Vec<(i64, i64)>,
    structs: Vec<(i64, Struct)>,
}

impl Struct {
    /// `None` if the bytes end first, or are not valid.
    pub fn take(bytes: &mut &[u8]) -> Option<Self> {
        Self::take_nested(bytes, 0, None)
    }

    /// Like [`take`](Self::take), but stops after one field.
    pub fn take_up_to(bytes: &mut &[u8], last_field: i64) -> Option<Self> {
        Self::take_nested(bytes, 0, Some(last_field))
    }

    fn take_nested(bytes: &mut &[u8], depth: usize, last_field: Option<i64>) -> Option<Self> {
        (depth <= MAX_DEPTH).then_some(())?;
        let (mut whole, mut field) = (Self::default(), 0_i64);
        while Some(field) != last_field {
            let head = *bytes.split_off_first()?;
            if head == 0 {
                break;
            }
            field = if head >> 4 == 0 { take_varint(bytes)? } else { field.checked_add((head >> 4).into())? };
            match head & 0x0F {
                1 => whole.numbers.push((field, 1)),
                2 => whole.numbers.push((field, 0)),
                3 => whole.numbers.push((field, bytes.split_off_first()?.cast_signed().into())),
                4..=6 => whole.numbers.push((field, take_varint(bytes)?)),
                8 => {
                    let length = take_varint::<u64>(bytes)?.try_into().ok()?;
                    bytes.split_off(..length)?;
                }
                9 => {
                    for _ in 0..take_length_of_structs(bytes)? {
                        whole.structs.push((field, Self::take_nested(bytes, depth + 1, None)?));
                    }
                }
                STRUCT => whole.structs.push((field, Self::take_nested(bytes, depth + 1, None)?)),
                _ => return None,
            }
        }
        Some(whole)
    }

    /// An integer, or a boolean as 0 or 1.
    pub fn number(&self, field: i64) -> Option<i64> {
        self.numbers.iter().find(|(each, _)| *each == field).map(|&(_, number)| number)
    }

    pub fn size(&self, field: i64) -> Option<usize> {
        self.number(field)?.try_into().ok()
    }

    pub fn child(&self, field: i64) -> Option<&Self> {
        self.children(field).next()
    }

    /// The structs of a list.
    pub fn children(&self, field: i64) -> impl Iterator<Item = &Self> {
        self.structs.iter().filter(move |(each, _)| *each == field).map(|(_, child)| child)
    }
}

/// Takes the head of a list, which must be one of structs.
fn take_length_of_structs(bytes: &mut &[u8]) -> Option<usize> {
    let head = *bytes.split_off_first().filter(|&head| head & 0x0F == STRUCT)?;
    let length = if head >> 4 == 15 { take_varint::<u64>(bytes)?.try_into().ok()? } else { usize::from(head >> 4) };
    (length <= MAX_LIST_ITEMS).then_some(length)
}

/// Takes a number in LEB128. A signed one is zigzag-encoded.
#[inline]
pub fn take_varint<T: VarInt>(bytes: &mut &[u8]) -> Option<T> {
    let (number, length) = T::decode_var(bytes)?;
    *bytes = &bytes[length..];
    Some(number)
}
