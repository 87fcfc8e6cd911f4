//! The key that identifies a row of an open bag.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{PackId, Result};

/// Identifies one row of an open bag, as `PACK-INDEX`. An item's id is not enough, because an item may produce several
/// rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowKey {
    pub(crate) pack: PackId,
    /// The row's position among those of the pack's commit.
    pub(crate) index: u32,
}

impl Display for RowKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.pack, self.index)
    }
}

impl Serialize for RowKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for RowKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

impl FromStr for RowKey {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (pack, index) = text.split_once('-')?;
            Some(Self { pack: pack.parse().ok()?, index: index.parse().ok().filter(|index| *index < u32::MAX)? })
        };
        parse().ok_or_else(|| format!("{text:?} is not the key of a row: copy the row's \"key\" field"))
    }
}

/// Where a reader continues, as `ROW` or `ROW.BATCH`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ResumePoint {
    /// The last row that the earlier reader returned.
    pub(crate) row: RowKey,
    /// The order of the rows depends on this. See `ResultReader::last_retry_in_place`.
    pub(crate) last_retry_in_place: usize,
}

impl Display for ResumePoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last_retry_in_place {
            0 => self.row.fmt(formatter),
            batch => write!(formatter, "{}.{batch}", self.row),
        }
    }
}

impl FromStr for ResumePoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (row, batch) = text.split_once('.').unwrap_or((text, "0"));
        match (row.parse(), batch.parse()) {
            (Ok(row), Ok(last_retry_in_place)) => Ok(Self { row, last_retry_in_place }),
            _ => Err(format!("{text:?} is not the id of an event: copy that of the last row received")),
        }
    }
}

/// Groups the indices of `rows` by pack, keeping their order.
pub(crate) fn by_pack(rows: &[RowKey]) -> BTreeMap<PackId, Vec<u32>> {
    let mut packs = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        packs.entry(row.pack).or_default().push(row.index);
    }
    packs
}
