//! Reading and writing the job's blobs.

use taskbag_protocol::{Failure, PART_BYTES, Reader};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::bindings::taskbag::ranges::ranges;
use super::bindings::taskbag::task::blobs::{Blob, Host, HostReader, HostWriter};
use super::handle::{BlobWriter, OpenReader, OpenWriter};
use crate::guest::Guest;

const MAX_READ_BYTES: usize = 64 << 20;
const MAX_RANGES: usize = 1024;

impl Host for Guest {}

impl HostReader for Guest {
    fn open(&mut self, source: Blob) -> Result<Result<Resource<OpenReader>, String>> {
        match self.run()?.open_blob(&source) {
            Ok(reader) => self.new_handle(reader, source.len()).map(Ok),
            Err(why) => Ok(Err(why)),
        }
    }

    fn size(&mut self, reader: Resource<OpenReader>) -> Result<u64> {
        Ok(self.handles.get(&reader)?.value.size())
    }

    async fn read(&mut self, reader: Resource<OpenReader>, offset: u64, length: u32) -> Result<Vec<u8>> {
        let reader = &self.handles.get(&reader)?.value;
        Ok(reader.read(offset, MAX_READ_BYTES.min(length as usize)).await.map_err(Failure::from)?)
    }

    fn drop(&mut self, reader: Resource<OpenReader>) -> Result<()> {
        self.release(reader).map(drop)
    }
}

impl ranges::Host for Guest {
    async fn read_ranges(&mut self, wanted: Vec<ranges::Range>) -> Result<Result<Vec<Vec<u8>>, String>> {
        let bytes: u64 = wanted.iter().map(|range| u64::from(range.length)).sum();
        if wanted.len() > MAX_RANGES || bytes > MAX_READ_BYTES as u64 {
            let mebibytes = MAX_READ_BYTES >> 20;
            return Ok(Err(format!("one call may read {MAX_RANGES} ranges and {mebibytes} MiB: make several calls")));
        }
        let run = self.run()?;
        let open = |range: ranges::Range| Ok((run.open_blob(&range.source)?, range.offset, range.length as usize));
        match wanted.into_iter().map(open).collect() {
            Ok(ranges) => Ok(Ok(Reader::read_each(ranges).await.map_err(Failure::from)?)),
            Err(why) => Ok(Err(why)),
        }
    }
}

impl HostWriter for Guest {
    fn new(&mut self) -> Result<Resource<OpenWriter>> {
        let writer = self.run()?.new_writer();
        self.new_handle(BlobWriter { writer, buffer_bytes: 0 }, 0)
    }

    async fn write(&mut self, handle: Resource<OpenWriter>, bytes: Vec<u8>) -> Result<()> {
        let state = &mut self.handles.get_mut(&handle)?.value;
        self.task.run()?.write(&mut state.writer, &bytes).await?;
        let growth = bytes.len().min(PART_BYTES - state.buffer_bytes);
        state.buffer_bytes += growth;
        self.charge(&handle, growth)
    }

    async fn append(&mut self, handle: Resource<OpenWriter>, part: Blob) -> Result<Result<(), String>> {
        self.charge(&handle, part.len())?;
        let state = &mut self.handles.get_mut(&handle)?.value;
        Ok(self.task.run()?.append(&mut state.writer, &part).await?)
    }

    async fn finish(&mut self, handle: Resource<OpenWriter>) -> Result<Blob> {
        let state = self.release(handle)?;
        Ok(self.run()?.finish(state.writer).await?)
    }

    fn drop(&mut self, handle: Resource<OpenWriter>) -> Result<()> {
        self.release(handle).map(drop)
    }
}
