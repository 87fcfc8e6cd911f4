//! Gates: the bit sets that track which packs are complete. A full gate completes a parent pack or releases a join.

use std::time::Duration;

use crate::format::layout::key;
use crate::pack::{Gate, Link};
use crate::{Error, JobHandle, Result};

/// A gate is a tree of rows that each hold this many bits, so that few workers contend for any one row.
const BITS_PER_ROW: u32 = u64::BITS;

/// Every bit of a gate, in the order to give them to packs. Neighbouring packs finish at about the same time, so they
/// get bits in different rows.
pub(super) fn bits_in_turn(width: u32) -> impl Iterator<Item = u32> {
    (0..BITS_PER_ROW.min(width)).flat_map(move |first| (first..width).step_by(BITS_PER_ROW as usize))
}

impl JobHandle {
    /// Records that the pack with this link is complete, and follows every gate that is then full. It does so even if
    /// the bit was already set, because whoever set it may have died.
    pub(super) async fn report_completion(&self, mut link: Link) -> Result<()> {
        loop {
            let (gate, index, width) = match link {
                Link::Batch(batch) => return self.complete_batch(batch).await,
                Link::Gate { gate, index, width } => (gate, index, width),
            };
            if !self.set_gate_bit(gate, index, width).await? {
                return Ok(());
            }
            match gate {
                Gate::Completes(owner) => link = self.commit_of(owner).await?.link,
                Gate::Releases(owner, join) => {
                    let commit = self.commit_of(owner).await?;
                    let missing = || Error::Damaged(format!("pack {owner} created no join {join}"));
                    let join = commit.created.get(join as usize).ok_or_else(missing)?;
                    return self.send(&join.pack, Duration::ZERO).await.map(drop);
                }
            }
        }
    }

    /// Sets one of a gate's `width` bits, and returns whether all are set.
    async fn set_gate_bit(&self, gate: Gate, mut index: u32, mut width: u32) -> Result<bool> {
        let name = match gate {
            Gate::Completes(owner) => format!("{}{owner}", key::GATE),
            Gate::Releases(owner, join) => format!("{}{owner}-{join}", key::GATE),
        };
        while width > 1 {
            let row = index / BITS_PER_ROW;
            let bit = 1u64 << (index % BITS_PER_ROW);
            let bits_in_row = (width - row * BITS_PER_ROW).min(BITS_PER_ROW);
            let set = |stored: Option<&u64>| {
                let bits = stored.copied().unwrap_or(0);
                Ok((bits & bit == 0).then_some(bits | bit))
            };
            let bits = self.work_rows().update(&format!("{name}.{width}.{row}"), set).await?;
            if bits.map(u64::count_ones) != Some(bits_in_row) {
                return Ok(false);
            }
            // The row is full, so set its bit in the level above.
            index = row;
            width = width.div_ceil(BITS_PER_ROW);
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bit_is_given_once_and_neighbours_get_different_rows() {
        assert!(bits_in_turn(130).take(4).eq([0, 64, 128, 1]));
        for width in [0, 1, 63, 64, 65, 130, 5_000] {
            let mut bits = Vec::from_iter(bits_in_turn(width));
            bits.sort_unstable();
            assert!(bits.into_iter().eq(0..width));
        }
    }
}
