//! Numbers of variable length, and bytes that follow their length.

use integer_encoding::VarInt;

/// Appends a LEB128 number. A signed one is zigzagged first.
#[inline]
pub fn push_number(number: impl VarInt, out: &mut Vec<u8>) {
    let mut buffer = [0; 10];
    let end = out.len() + number.encode_var(&mut buffer);
    // In Wasm, a copy whose size is not fixed is a call to the host.
    out.extend_from_slice(&buffer);
    out.truncate(end);
}

/// The reverse of [`push_number`].
#[inline]
pub fn take_number<N: VarInt>(bytes: &mut &[u8]) -> Option<N> {
    let (number, length) = N::decode_var(bytes)?;
    *bytes = &bytes[length..];
    Some(number)
}

#[inline]
pub fn push_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    if bytes.is_empty() {
        return out.push(0);
    }
    push_number(bytes.len(), out);
    out.extend_from_slice(bytes);
}

#[inline]
pub fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    // Most lengths take one byte, which is not worth a call.
    let length = if bytes.first()?.is_ascii() { usize::from(*bytes.split_off_first()?) } else { take_number(bytes)? };
    bytes.split_off(..length)
}
