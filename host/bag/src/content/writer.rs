use std::mem;

use super::{Content, Folder, PART_BYTES, Part};
use crate::Result;

/// A part this small is not worth a request of its own.
const MOST_INLINE_PART_BYTES: usize = 1 << 10;

/// Makes content from start to end. The same calls always give the same content.
pub struct Writer {
    folder: Folder,
    parts: Vec<Part>,
    unwritten: Vec<u8>,
}

impl Writer {
    pub(super) fn new(folder: Folder) -> Self {
        Self { folder, parts: Vec::new(), unwritten: Vec::new() }
    }

    pub async fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while self.unwritten.len() + bytes.len() >= PART_BYTES {
            let (filling, rest) = bytes.split_at(PART_BYTES - self.unwritten.len());
            self.unwritten.extend_from_slice(filling);
            self.flush().await?;
            bytes = rest;
        }
        self.unwritten.extend_from_slice(bytes);
        Ok(())
    }

    /// Adds other content of the same folder without copying its blobs.
    pub async fn append(&mut self, content: Content) -> Result<()> {
        for part in content.0 {
            match part {
                Part::Inline(bytes) => self.write(&bytes).await?,
                stored @ Part::Stored(..) => {
                    self.flush().await?;
                    self.parts.push(stored);
                }
            }
        }
        Ok(())
    }

    pub async fn finish(mut self) -> Result<Content> {
        self.flush().await?;
        Ok(Content(self.parts))
    }

    pub(crate) fn part_count(&self) -> usize {
        self.parts.len()
    }

    async fn flush(&mut self) -> Result<()> {
        if self.unwritten.len() > MOST_INLINE_PART_BYTES {
            self.parts.push(self.folder.put_part(&self.unwritten).await?);
            self.unwritten.clear();
        } else if !self.unwritten.is_empty() {
            self.parts.push(Part::Inline(mem::take(&mut self.unwritten).into()));
        }
        Ok(())
    }
}
