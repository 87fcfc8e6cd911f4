//! Machine code and descriptions that were made ahead of time, so that a first run compiles nothing.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::{Error, Result};

/// The entries that [`Sandbox::precompile`](crate::Sandbox::precompile) made, by key. The default has none.
#[derive(Clone, Default)]
pub struct Precompiled(BTreeMap<&'static str, &'static [u8]>);

impl Precompiled {
    /// Reads only the keys. The entries hold machine code, which runs unchecked, so `bytes` must be as trusted as the
    /// program itself.
    pub fn parse(bytes: &'static [u8]) -> Result<Self> {
        rmp_serde::from_slice(bytes).map(Self).map_err(Error::host)
    }

    pub(crate) fn encode(entries: &BTreeMap<String, Bytes>) -> Result<Vec<u8>> {
        rmp_serde::to_vec(entries).map_err(Error::host)
    }

    pub(crate) fn get(&self, key: &str) -> Option<&'static [u8]> {
        self.0.get(key).copied()
    }
}
