//! Reading and writing the job's blobs.

use taskbag_bag::{Failure, PART_BYTES, Reader, Writer};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::handle::Held;
use crate::guest::Guest;
use crate::link::taskbag::task::blobs::{Blob, Host, HostReader, HostWriter};

const MOST_READ_BYTES: usize = 64 << 20;

pub type OpenReader = Held<Reader>;
pub type OpenWriter = Held<Draft>;

/// A blob that is being written.
pub struct Draft {
    writer: Writer,
    /// How far the writer's buffer has grown. It holds one part at most.
    buffer_bytes: usize,
}

impl Host for Guest {}

impl HostReader for Guest {
    fn open(&mut self, source: Blob) -> Result<Result<Resource<OpenReader>, String>> {
        match self.run()?.open_blob(&source) {
            Ok(reader) => self.hold(reader, source.len()).map(Ok),
            Err(why) => Ok(Err(why)),
        }
    }

    fn size(&mut self, reader: Resource<OpenReader>) -> Result<u64> {
        Ok(self.handles.get(&reader)?.value.size())
    }

    async fn read(&mut self, reader: Resource<OpenReader>, offset: u64, length: u32) -> Result<Vec<u8>> {
        let reader = &self.handles.get(&reader)?.value;
        Ok(reader.read(offset, MOST_READ_BYTES.min(length as usize)).await.map_err(Failure::from)?)
    }

    fn drop(&mut self, reader: Resource<OpenReader>) -> Result<()> {
        self.release(reader).map(drop)
    }
}

impl HostWriter for Guest {
    fn new(&mut self) -> Result<Resource<OpenWriter>> {
        let writer = self.run()?.new_writer();
        self.hold(Draft { writer, buffer_bytes: 0 }, 0)
    }

    async fn write(&mut self, handle: Resource<OpenWriter>, bytes: Vec<u8>) -> Result<()> {
        let draft = &mut self.handles.get_mut(&handle)?.value;
        self.assignment.run()?.write(&mut draft.writer, &bytes).await?;
        let growth = bytes.len().min(PART_BYTES - draft.buffer_bytes);
        draft.buffer_bytes += growth;
        self.charge(&handle, growth)
    }

    async fn append(&mut self, handle: Resource<OpenWriter>, part: Blob) -> Result<Result<(), String>> {
        self.charge(&handle, part.len())?;
        let draft = &mut self.handles.get_mut(&handle)?.value;
        Ok(self.assignment.run()?.append(&mut draft.writer, &part).await?)
    }

    async fn finish(&mut self, handle: Resource<OpenWriter>) -> Result<Blob> {
        let draft = self.release(handle)?;
        Ok(self.run()?.finish(draft.writer).await?)
    }

    fn drop(&mut self, handle: Resource<OpenWriter>) -> Result<()> {
        self.release(handle).map(drop)
    }
}
