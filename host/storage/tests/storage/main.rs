mod azure;
mod conformance;
mod local;
mod meter;
mod postgres;
mod simulation;

use std::time::Duration;

use bytes::Bytes;
use rand::rngs::ChaCha8Rng;
use rand::{Rng, SeedableRng};

/// Longer than any test.
const LONG: Duration = Duration::from_secs(3600);
const NOW: Duration = Duration::ZERO;

/// Bytes of every value, which differ with `length`.
fn random_bytes(length: usize) -> Bytes {
    let mut bytes = vec![0; length];
    ChaCha8Rng::seed_from_u64(length as u64).fill_bytes(&mut bytes);
    bytes.into()
}

/// Checks that `result` is an error of the given shape, and gives its text.
macro_rules! assert_fails {
    ($result:expr, $error:pat) => {
        match $result.map(drop) {
            Err(error @ $error) => error.to_string(),
            other => panic!("expected {}, got {other:?}", stringify!($error)),
        }
    };
}
use assert_fails;
