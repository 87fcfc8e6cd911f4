//! Encodes small integers as Parquet's runs and packed bits.

use integer_encoding::VarInt;

use super::buffer::PlainPage;

/// Appends `width` bits of each number, the lowest first.
pub fn pack(out: &mut Vec<u8>, numbers: impl Iterator<Item = u16>, width: u32) {
    let (mut word, mut bits) = (0_u64, 0);
    for number in numbers {
        word |= u64::from(number) << bits;
        bits += width;
        if bits >= 32 {
            out.extend_from_slice(&(word as u32).to_le_bytes());
            (word, bits) = (word >> 32, bits - 32);
        }
    }
    out.extend_from_slice(&word.to_le_bytes()[..bits.div_ceil(8) as usize]);
}

/// Appends indices into a dictionary of `size` values: their width, and one run of packed bits.
pub fn indices(out: &mut Vec<u8>, indices: &[u16], size: usize) {
    let width = size.next_power_of_two().ilog2().max(1);
    out.push(width as u8);
    if !indices.is_empty() {
        let groups = indices.len().div_ceil(8);
        out.extend((groups << 1 | 1).encode_var_vec());
        let end = out.len() + groups * width as usize;
        pack(out, indices.iter().copied(), width);
        out.resize(end, 0);
    }
}

/// Appends the definition levels of a page after their length: 0 for a null, and 1 for a value.
pub fn levels(out: &mut Vec<u8>, page: &PlainPage) {
    let entries = page.entries as usize;
    let (head, body) = if page.nulls.is_empty() {
        (entries << 1, vec![1])
    } else {
        let mut bits = vec![0xFF; entries.div_ceil(8)];
        page.nulls.iter().for_each(|&index| bits[index as usize / 8] &= !(1 << (index % 8)));
        (bits.len() << 1 | 1, bits)
    };
    let run = [head.encode_var_vec(), body].concat();
    out.extend((run.len() as u32).to_le_bytes());
    out.extend(run);
}

#[cfg(test)]
mod tests {
    #[test]
    fn indices_are_packed_as_in_the_specification() {
        let mut out = Vec::new();
        super::indices(&mut out, &[0, 1, 2, 3, 4, 5, 6, 7, 7], 8);
        assert_eq!(out, [3, 2 << 1 | 1, 0b1000_1000, 0b1100_0110, 0b1111_1010, 7, 0, 0]);
    }
}
