//! The steps of a plugin that is built on a pattern, and the results that they pass on.

use serde::de::DeserializeOwned;
use taskbag_sdk::prelude::*;

/// The `Plugin::Step` of a tool.
///
/// Its content is packed here, so that the code for that is compiled once and not again in each plugin.
#[derive(Serialize, Deserialize)]
pub struct Step {
    /// Whether it is a step that all patterns share, and not one of the tool's own pattern.
    pub(super) is_shared: bool,
    content: Bytes,
}

impl Step {
    pub(super) fn shared(step: &impl Serialize) -> Result<Self> {
        Ok(Self { is_shared: true, ..Self::own(step)? })
    }

    pub(super) fn own(step: &impl Serialize) -> Result<Self> {
        Ok(Self { is_shared: false, content: postcard::to_stdvec(step)?.into() })
    }

    pub(super) fn unpack<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(postcard::from_bytes(&self.content)?)
    }
}

/// Passes a result to the task's join, packed as a step is.
pub fn emit(task: &Task<Step>, result: impl Serialize) -> Result<()> {
    task.emit(Bytes::from(postcard::to_stdvec(&result)?))
}

/// In a join, what its children gave to [`emit`].
pub fn results<T: DeserializeOwned>(task: &Task<Step>) -> impl Iterator<Item = Result<T>> {
    task.results::<Bytes>().map(|packed| Ok(postcard::from_bytes(&packed?)?))
}
