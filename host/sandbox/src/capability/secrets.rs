//! The secrets that the job was granted.

use super::bindings::taskbag::task::secrets::Host;
use crate::guest::Guest;

impl Host for Guest {
    fn get(&mut self, name: String) -> wasmtime::Result<Option<Vec<u8>>> {
        if let Some(run) = &mut self.task.run {
            run.note_use_of_outside();
        }
        Ok(self.task.secrets.get(&name).map(<[u8]>::to_vec))
    }
}
