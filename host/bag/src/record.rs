//! How values become the bytes of rows, messages and blobs: a format number, MessagePack, and a CRC-32 of both.

use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const FORMAT: u8 = 1;

/// Names each field, so that a later release can add some.
pub(crate) fn encode<T: Serialize + ?Sized>(value: &T) -> Bytes {
    frame(|bytes| rmp_serde::encode::write_named(bytes, value))
}

/// Gives fields by position, for values that come by the million. A later release can only add fields at the end.
pub(crate) fn encode_compact<T: Serialize + ?Sized>(value: &T) -> Bytes {
    frame(|bytes| rmp_serde::encode::write(bytes, value))
}

fn frame(write: impl FnOnce(&mut Vec<u8>) -> Result<(), rmp_serde::encode::Error>) -> Bytes {
    let mut bytes = vec![FORMAT];
    write(&mut bytes).expect("records are plain data, and memory takes every write");
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes.into()
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let damaged =
        |why: &dyn std::fmt::Display| Error::Damaged(format!("not a Taskbag record, or a damaged one: {why}"));
    let sound =
        bytes.split_last_chunk().filter(|(framed, checksum)| crc32fast::hash(framed).to_le_bytes() == **checksum);
    match sound.and_then(|(framed, _)| framed.split_first()) {
        Some((&FORMAT, body)) => rmp_serde::from_slice(body).map_err(|error| damaged(&error)),
        Some((&format, _)) => Err(Error::TooNew(format)),
        None => Err(damaged(&"its checksum does not match")),
    }
}
