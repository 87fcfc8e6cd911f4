//! Hashing the bytes of content, however they are divided into parts.

use futures::TryStreamExt;

use super::folder::Folder;
use super::parts::{Content, PART_BYTES, Part};
use crate::Result;
use crate::id::{PartId, hash};

impl Folder {
    /// Hashes the size, and the hash of each [`PART_BYTES`]. An uploaded file need not be read, because its blobs are
    /// named by those very hashes.
    pub(crate) async fn hash_of(&self, content: &Content) -> Result<[u8; 16]> {
        let pieces = match content.aligned_blobs() {
            Some(ids) => ids,
            None => {
                let pieces = self.reader(content.clone()).stream(0..u64::MAX);
                pieces.map_ok(|piece| PartId(hash(&[&piece]))).try_collect().await?
            }
        };
        Ok(hash(&[&content.size().to_le_bytes(), &Vec::from_iter(pieces.iter().flat_map(|id| id.0))]))
    }
}

impl Content {
    /// The ids of its blobs, if every part is a whole blob and all but the last are full.
    fn aligned_blobs(&self) -> Option<Vec<PartId>> {
        let id = |(index, part): (usize, &Part)| match part {
            Part::Stored(id, size) if *size as usize == PART_BYTES || index + 1 == self.0.len() => Some(*id),
            _ => None,
        };
        self.0.iter().enumerate().map(id).collect()
    }
}

#[cfg(test)]
mod tests {
    use taskbag_storage::Store;

    use super::*;

    #[tokio::test]
    async fn only_the_bytes_decide_the_hash() {
        let folder = Folder::new(&Store::in_memory(), "f".into());
        let mut bytes = vec![7; PART_BYTES + 10];
        let uploaded = folder.put(bytes.clone().into()).await.unwrap();
        let in_pieces: Content = uploaded.split([5, PART_BYTES as u64 + 5]).into_iter().collect();
        let expected = folder.hash_of(&uploaded).await.unwrap();
        assert_eq!(folder.hash_of(&in_pieces).await.unwrap(), expected);
        bytes[PART_BYTES] = 8;
        assert_ne!(folder.hash_of(&Content::inline(bytes)).await.unwrap(), expected);
    }
}
