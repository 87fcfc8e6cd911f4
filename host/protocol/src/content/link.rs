//! Content whose parts are not stored, and are found through one small blob, its link. A store's wrapper serves them.

use bytes::Bytes;

use super::folder::Folder;
use super::parts::{Content, PART_BYTES, Part};
use crate::Result;
use crate::id::{PartId, truncated_hash};

/// The id of a part is that of its link, followed by its number.
const LINK_ID_BYTES: usize = size_of::<PartId>() - size_of::<u32>();
const NUMBER_DIGITS: usize = 2 * size_of::<u32>();

impl Folder {
    /// Stores `link`, and returns content of `size` bytes whose parts lead to it.
    pub async fn put_link(&self, link: Bytes, size: u64) -> Result<Content> {
        let mut id = PartId(truncated_hash(blake3::Hasher::new().update(&link)));
        self.blobs.put(&format!("{}/{}", self.path(), hex::encode(&id.0[..LINK_ID_BYTES])), link).await?;
        let parts = (0u32..).zip((0..size).step_by(PART_BYTES)).map(|(number, start)| {
            id.0[LINK_ID_BYTES..].copy_from_slice(&number.to_be_bytes());
            Part::Stored(id, (size - start).min(PART_BYTES as u64) as u32)
        });
        Ok(Content(parts.collect()))
    }

    /// The name that the link would have if the blob `name` were a linked part, and the part's number.
    pub fn link_of_part(name: &str) -> Option<(&str, u32)> {
        let (_, id) = name.rsplit_once('/')?;
        id.parse::<PartId>().ok()?;
        let (link, number) = name.split_at(name.len() - NUMBER_DIGITS);
        Some((link, u32::from_str_radix(number, 16).ok()?))
    }
}
