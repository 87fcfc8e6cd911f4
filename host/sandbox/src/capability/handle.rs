//! Values that the host holds for a guest. They count as the task's memory, so that handles are no way round its limit.

use wasmtime::Result;
use wasmtime::component::Resource;

use crate::guest::Guest;

/// A value behind a handle, with the bytes that the task was charged for it.
pub struct Held<T> {
    pub(super) value: T,
    charged: u64,
}

impl Guest {
    pub(super) fn hold<T: Send + 'static>(&mut self, value: T, bytes: usize) -> Result<Resource<Held<T>>> {
        let handle = self.handles.push(Held { value, charged: 0 })?;
        self.charge(&handle, bytes)?;
        Ok(handle)
    }

    /// Counts `bytes` more for a value that grows.
    pub(super) fn charge<T: 'static>(&mut self, handle: &Resource<Held<T>>, bytes: usize) -> Result<()> {
        let held = self.handles.get_mut(handle)?;
        self.memory.take(bytes as u64)?;
        held.charged += bytes as u64;
        Ok(())
    }

    pub(super) fn release<T: 'static>(&mut self, handle: Resource<Held<T>>) -> Result<T> {
        let held = self.handles.delete(handle)?;
        self.memory.give_back(held.charged);
        Ok(held.value)
    }
}
