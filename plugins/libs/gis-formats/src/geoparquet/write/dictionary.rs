//! Replaces the texts of a column by indices into a list of the distinct ones.

use rustc_hash::FxHashMap;

use super::buffer::PlainPage;

const MAX_BYTES: usize = 1 << 20;
/// The first values of any column may all differ, so this many do not count against a dictionary.
const TRIAL_VALUES: usize = 1024;

#[derive(Default)]
pub struct Dictionary {
    /// The distinct values.
    pub page: PlainPage,
    /// One for each value of the column that is not null.
    pub indices: Vec<u16>,
}

impl Dictionary {
    /// Gives `None` if it would be too large, or if most values differ, as ids do.
    pub fn of(pages: &[PlainPage]) -> Option<Self> {
        let (Self { mut page, mut indices }, mut known) = (Self::default(), FxHashMap::default());
        for value in pages.iter().flat_map(PlainPage::byte_arrays) {
            if let Some(&index) = known.get(value) {
                indices.push(index);
                continue;
            }
            if known.len() > TRIAL_VALUES + indices.len() / 2 || page.values.len() + value.len() > MAX_BYTES {
                return None;
            }
            let index = u16::try_from(known.len()).ok()?;
            known.insert(value, index);
            indices.push(index);
            page.values.extend_from_slice(&(value.len() as u32).to_le_bytes());
            page.values.extend_from_slice(value);
            page.entries += 1;
        }
        (1..=indices.len() / 2).contains(&known.len()).then_some(Self { page, indices })
    }
}
