//! The files that a command writes. They are kept in pages: the first few in memory, and the rest in a temporary file
//! that has no name, so that a killed worker leaves nothing behind.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use taskbag_protocol::Failure;
use taskbag_system::fs::{read_exact_at, write_all_at};

const PAGE_BYTES: usize = 16 << 10;
const PAGES_IN_MEMORY: usize = 1024;
static ZEROS: [u8; PAGE_BYTES] = [0; PAGE_BYTES];

/// The pages of all the files of one task. Clones share them.
#[derive(Clone)]
pub(crate) struct Scratch(Arc<Mutex<Pages>>);

#[derive(Default)]
struct Pages {
    memory: Vec<u8>,
    disk: Option<File>,
    count: usize,
    free: Vec<usize>,
    /// The sum of the files' sizes, and its limit.
    bytes: u64,
    max_bytes: u64,
}

/// A file that can be read and written at any offset. Dropping it frees its pages.
pub(crate) struct OutputFile {
    scratch: Scratch,
    layout: Mutex<Layout>,
}

#[derive(Default)]
struct Layout {
    size: u64,
    /// The page that holds each part of the file, by the part's number. A part without one is all zeros.
    pages: BTreeMap<u64, usize>,
}

/// Stops the command. Given an error code instead, it might ignore that and succeed with half an output.
pub(crate) fn wrote_too_much(max_bytes: u64) -> Failure {
    Failure::Permanent(format!("the task wrote more than {max_bytes} bytes: raise --max-write"))
}

fn disk_failure(cause: io::Error) -> Failure {
    Failure::Transient(format!(
        "the worker cannot keep the program's files in {} ({cause}): free some space there, or set its TMPDIR",
        std::env::temp_dir().display()
    ))
}

impl Scratch {
    pub fn new(max_bytes: u64) -> Self {
        Self(Arc::new(Mutex::new(Pages { max_bytes, ..Pages::default() })))
    }

    pub fn new_file(&self) -> OutputFile {
        OutputFile { scratch: self.clone(), layout: Mutex::default() }
    }
}

impl OutputFile {
    pub fn size(&self) -> u64 {
        self.layout.lock().size
    }

    /// Returns fewer than `length` bytes only at the end.
    pub fn read(&self, offset: u64, length: usize) -> Result<Vec<u8>, Failure> {
        let (layout, pages) = (self.layout.lock(), self.scratch.0.lock());
        let mut bytes = vec![0; layout.size.saturating_sub(offset).min(length as u64) as usize];
        for (part, start, range) in parts(offset, bytes.len()) {
            if let Some(page) = layout.pages.get(&part) {
                pages.read(*page, start, &mut bytes[range]).map_err(disk_failure)?;
            }
        }
        Ok(bytes)
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), Failure> {
        let end = offset.saturating_add(bytes.len() as u64);
        if !bytes.is_empty() && end > self.size() {
            self.set_size(end)?;
        }
        let (mut layout, mut pages) = (self.layout.lock(), self.scratch.0.lock());
        for (part, start, range) in parts(offset, bytes.len()) {
            let page = match layout.pages.get(&part) {
                Some(page) => *page,
                None => pages.allocate().map_err(disk_failure)?,
            };
            layout.pages.insert(part, page);
            pages.write(page, start, &bytes[range]).map_err(disk_failure)?;
        }
        Ok(())
    }

    pub fn set_size(&self, size: u64) -> Result<(), Failure> {
        let (mut layout, mut pages) = (self.layout.lock(), self.scratch.0.lock());
        let total = (pages.bytes - layout.size).saturating_add(size);
        if total > pages.max_bytes {
            return Err(wrote_too_much(pages.max_bytes));
        }
        if size < layout.size {
            pages.free.extend(layout.pages.split_off(&size.div_ceil(PAGE_BYTES as u64)).into_values());
            // The rest of the last page must read as zeros if the file grows again.
            if let Some(page) = layout.pages.get(&(size / PAGE_BYTES as u64)) {
                let kept = size as usize % PAGE_BYTES;
                pages.write(*page, kept, &ZEROS[kept..]).map_err(disk_failure)?;
            }
        }
        pages.bytes = total;
        layout.size = size;
        Ok(())
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        let (layout, mut pages) = (self.layout.get_mut(), self.scratch.0.lock());
        pages.bytes -= layout.size;
        pages.free.extend(layout.pages.values());
    }
}

/// Cuts `length` bytes at `offset` where pages end. Gives each piece's part of the file, its start in that part, and
/// its range among the bytes.
fn parts(offset: u64, length: usize) -> impl Iterator<Item = (u64, usize, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let position = offset + done as u64;
        let start = position as usize % PAGE_BYTES;
        let range = done..length.min(done + PAGE_BYTES - start);
        done = range.end;
        (!range.is_empty()).then_some((position / PAGE_BYTES as u64, start, range))
    })
}

impl Pages {
    /// Returns a page of zeros.
    fn allocate(&mut self) -> io::Result<usize> {
        if let Some(page) = self.free.pop() {
            return self.write(page, 0, &ZEROS).map(|()| page);
        }
        if self.count < PAGES_IN_MEMORY {
            self.memory.extend_from_slice(&ZEROS);
        } else {
            let disk = self.disk.take().map_or_else(tempfile::tempfile, Ok)?;
            self.disk.insert(disk).set_len(((self.count + 1 - PAGES_IN_MEMORY) * PAGE_BYTES) as u64)?;
        }
        self.count += 1;
        Ok(self.count - 1)
    }

    fn read(&self, page: usize, start: usize, into: &mut [u8]) -> io::Result<()> {
        let offset = page * PAGE_BYTES + start;
        match &self.disk {
            Some(disk) if page >= PAGES_IN_MEMORY => read_exact_at(disk, into, (offset - self.memory.len()) as u64)?,
            _ => into.copy_from_slice(&self.memory[offset..offset + into.len()]),
        }
        Ok(())
    }

    fn write(&mut self, page: usize, start: usize, bytes: &[u8]) -> io::Result<()> {
        let offset = page * PAGE_BYTES + start;
        match &self.disk {
            Some(disk) if page >= PAGES_IN_MEMORY => write_all_at(disk, bytes, (offset - self.memory.len()) as u64)?,
            _ => self.memory[offset..offset + bytes.len()].copy_from_slice(bytes),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn files_agree_with_vectors_in_memory_and_on_disk() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let scratch = Scratch::new(u64::MAX);
        let filler = scratch.new_file();
        filler.write(0, &vec![1; (PAGES_IN_MEMORY - 4) * PAGE_BYTES]).unwrap();
        let mut files = [(); 3].map(|()| (scratch.new_file(), Vec::new()));
        for step in 0..600 {
            let (file, model) = &mut files[rng.random_range(0..3)];
            let (offset, length) = (rng.random_range(0..5 * PAGE_BYTES), rng.random_range(1..2 * PAGE_BYTES));
            if step % 3 == 0 {
                file.set_size(offset as u64).unwrap();
                model.resize(offset, 0);
            } else {
                let bytes = vec![step as u8; length];
                file.write(offset as u64, &bytes).unwrap();
                model.resize(model.len().max(offset + length), 0);
                model[offset..offset + length].copy_from_slice(&bytes);
            }
            assert!(file.read(0, usize::MAX).unwrap() == *model, "step {step}");
        }
        assert!(scratch.0.lock().disk.is_some());
    }

    #[test]
    fn files_share_one_limit_until_they_are_dropped() {
        let scratch = Scratch::new(100);
        let (first, second) = (scratch.new_file(), scratch.new_file());
        first.set_size(60).unwrap();
        assert_eq!(second.write(40, b"a"), Err(wrote_too_much(100)));
        assert_eq!(second.write(u64::MAX, b"a"), Err(wrote_too_much(100)));
        drop(first);
        assert_eq!(second.write(99, b"a"), Ok(()));
    }
}
