//! Converts numbers to text and back, exactly.
//!
//! `fast-float2` parses any number and `zmij` writes any, but both need 128-bit products, which are slow in Wasm. So
//! decimals of up to about 15 digits, which most coordinates are, take fast paths here.
//! Without them, the uniform benchmark's intersection of GML takes 14% more processor time.

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const SCALES: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
const POWERS_OF_TEN: [f64; 19] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18];

/// The finite number that `text` starts with, and its length.
#[inline(always)]
pub(crate) fn parse_prefix(text: &[u8]) -> Option<(f64, usize)> {
    text.first_chunk().and_then(parse_short_decimal).or_else(|| parse_any(text))
}

#[inline(never)]
fn parse_any(text: &[u8]) -> Option<(f64, usize)> {
    fast_float2::parse_partial::<f64, _>(text).ok().filter(|(number, _)| number.is_finite())
}

/// Parses `digits.digits` if the digits fit in 53 bits. Those digits and the power of ten are then both
/// exact, so one division rounds correctly. The digits are read eight at a time, without a loop.
#[inline(always)]
fn parse_short_decimal(text: &[u8; 32]) -> Option<(f64, usize)> {
    let sign = usize::from(text[0] == b'-');
    let (whole, whole_digits) = leading_digits(&text[sign..])?;
    let point = sign + whole_digits;
    if whole_digits == 0 || text[point] != b'.' {
        return None;
    }
    let (high, high_digits) = leading_digits(&text[point + 1..])?;
    let (low, low_digits) = if high_digits == 8 { leading_digits(&text[point + 9..])? } else { (0, 0) };
    let decimals = high_digits + low_digits;
    let end = point + 1 + decimals;
    if whole_digits + decimals > 18 || matches!(text[end], b'0'..=b'9' | b'e' | b'E') {
        return None;
    }
    let digits = (whole * SCALES[high_digits] + high) * SCALES[low_digits] + low;
    let magnitude = digits as i64 as f64 / POWERS_OF_TEN[decimals];
    (digits <= 1 << 53).then_some((f64::from_bits(magnitude.to_bits() | (sign as u64) << 63), end))
}

/// The value and the count of the digits, up to eight, that `text` starts with.
#[inline]
fn leading_digits(text: &[u8]) -> Option<(u64, usize)> {
    let values = u64::from_le_bytes(*text.first_chunk()?) ^ (EACH_BYTE * 0x30);
    let over_nine = (values | values.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
    let count = over_nine.trailing_zeros() / 8;
    let ones = values.checked_shl(64 - 8 * count).unwrap_or(0);
    let pairs = (ones * 10 + (ones >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    Some(((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xFFFF_FFFF, count as usize))
}

/// Appends the fewest digits that read back as `number`, which must be finite.
#[inline]
pub(crate) fn write(out: &mut Vec<u8>, number: f64) {
    let (magnitude, scale) = (number.abs(), SCALES[8]);
    let digits = (magnitude * scale as f64).round_ties_even();
    // No two decimals of up to 15 digits read as the same number, so one that reads back has no shorter rival.
    if !(1.0..1e7).contains(&magnitude) || digits / scale as f64 != magnitude {
        return write_any(out, number);
    }
    if number < 0.0 {
        out.push(b'-');
    }
    let whole = magnitude as u32;
    let fraction = eight_digits((digits as i64 as u64 - u64::from(whole) * scale) as u32);
    let whole = eight_digits(whole);
    let leading_zeros = whole.trailing_zeros() / 8;
    push_digits(out, whole >> (8 * leading_zeros), 8 - leading_zeros);
    if fraction != 0 {
        out.push(b'.');
        push_digits(out, fraction, 8 - fraction.leading_zeros() / 8);
    }
}

#[inline(never)]
fn write_any(out: &mut Vec<u8>, number: f64) {
    let mut buffer = zmij::Buffer::new();
    let digits = buffer.format_finite(number).as_bytes();
    out.extend_from_slice(digits.strip_suffix(b".0").unwrap_or(digits));
}

/// The digits of a number below 10⁸, one in each byte, with the first in the lowest.
#[inline(always)]
fn eight_digits(number: u32) -> u64 {
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    // For numbers this small, the two products with their shifts divide by 100 and by 10.
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | (pairs - 10 * tens) << 8
}

/// Appends the first `count` of such digits.
#[inline(always)]
fn push_digits(out: &mut Vec<u8>, digits: u64, count: u32) {
    let end = out.len() + count as usize;
    out.extend_from_slice(&(digits | (EACH_BYTE * 0x30)).to_le_bytes());
    out.truncate(end);
}

/// Whether JSON's grammar allows `text` as a number. It allows no `+`, leading zero or bare point.
pub(crate) fn is_json_number(text: &str) -> bool {
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    is_digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && is_digits(fraction)
        && is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_of_every_length_are_read_and_written_as_the_standard_library_does() {
        let mut state = 1u64;
        let mut digits = |count: usize| {
            let digit = |_| {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                char::from(b'0' + ((state >> 33) % 10) as u8)
            };
            (0..count).map(digit).collect::<String>()
        };
        for round in 0..50_000 {
            let (sign, exponent) = (["", "-", "+"][round % 3], ["", "", "", "", "", "e-3", "E2"][round % 7]);
            let number = format!("{sign}{}.{}{exponent}", digits(1 + round % 11), digits(round % 20));
            let (parsed, length) = parse_prefix(format!("{number:40}").as_bytes()).unwrap();
            assert_eq!((parsed.to_bits(), length), (number.parse::<f64>().unwrap().to_bits(), number.len()));
            let mut written = Vec::new();
            write(&mut written, parsed);
            let written = String::from_utf8(written).unwrap();
            assert_eq!(written.parse(), Ok(parsed));
            assert!(written.len() <= parsed.to_string().len() || written.contains('e'), "{written} for {number}");
        }
    }

    #[test]
    fn what_is_not_finite_is_no_number() {
        for text in ["NaN", "inf", "1e999", "-", ".", ""] {
            assert_eq!(parse_prefix(format!("{text:40}").as_bytes()), None, "{text}");
        }
    }
}
