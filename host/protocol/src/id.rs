//! The ids of jobs, workers, packs, tasks, blobs and components.

use std::fmt::{self, Debug, Display};
use std::str::FromStr;

use serde::de::{Error as _, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

use crate::{Error, Result};

/// Defines an id type that is shown in hexadecimal, and stored as raw bytes in binary records.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $bytes:literal, $what:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; $bytes]);

        impl Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.pad(&hex::encode(self.0))
            }
        }

        impl Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                Display::fmt(self, formatter)
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                hex::FromHex::from_hex(text).map(Self).map_err(|_| {
                    Error::Unknown(format!("{text:?} is not {}, which has {} hexadecimal digits", $what, 2 * $bytes))
                })
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    serializer.serialize_bytes(&self.0)
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
                } else {
                    deserializer.deserialize_bytes(ExactBytes).map(Self)
                }
            }
        }
    };
}

id!(
    /// Random, and never used twice.
    JobId, 8, "a job id"
);
id!(
    /// Random, and new for each process.
    WorkerId, 6, "a worker id"
);
id!(
    /// Derived from the id of the pack that created this one, so that a repeated commit creates the same ids.
    PackId, 16, "a pack id"
);
id!(
    /// Derived only from the job's seed and the task's position in the tree of spawned tasks.
    TaskId, 12, "a task id"
);
id!(
    /// Identifies one blob of a [`Content`](crate::Content).
    PartId, 16, "a part id"
);
id!(
    /// The hash of all that decides the outcome of a job, or of one item.
    ReuseKey, 16, "a reuse key"
);
id!(
    /// The SHA-256 of a component.
    Digest, 32, "a digest"
);

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }
}

impl PackId {
    pub(crate) fn child(self, index: u32) -> Self {
        Self(hash(&[&self.0, &index.to_le_bytes()]))
    }
}

impl TaskId {
    pub(crate) fn first(seed: u64) -> Self {
        Self(hash(&[b"first", &seed.to_le_bytes()]))
    }

    pub(crate) fn item(seed: u64, label: &str) -> Self {
        Self(hash(&[b"item", &seed.to_le_bytes(), label.as_bytes()]))
    }

    pub fn child(self, index: usize) -> Self {
        Self(hash(&[b"child", &self.0, &(index as u64).to_le_bytes()]))
    }

    pub fn join(self) -> Self {
        Self(hash(&[b"join", &self.0]))
    }
}

/// The first `N` bytes of the hash of the concatenated `pieces`.
pub(crate) fn hash<const N: usize>(pieces: &[&[u8]]) -> [u8; N] {
    let mut hasher = blake3::Hasher::new();
    for piece in pieces {
        hasher.update(piece);
    }
    truncated_hash(&hasher)
}

/// The first `N` bytes of the hasher's output.
pub(crate) fn truncated_hash<const N: usize>(hasher: &blake3::Hasher) -> [u8; N] {
    let whole = hasher.finalize();
    std::array::from_fn(|index| whole.as_bytes()[index])
}

struct ExactBytes<const N: usize>;

impl<const N: usize> Visitor<'_> for ExactBytes<N> {
    type Value = [u8; N];

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{N} bytes")
    }

    fn visit_bytes<E: serde::de::Error>(self, bytes: &[u8]) -> Result<[u8; N], E> {
        bytes.try_into().map_err(|_| E::invalid_length(bytes.len(), &self))
    }
}
