//! WASI with clocks, seeded random numbers and a console, and with no files, environment or sockets.
//!
//! All of its interfaces are linked, since language runtimes import them whether or not a plugin uses them.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::console::{Channel, Console};
use crate::guest::Guest;

/// Every source of random numbers follows from `seed`, by a generator whose output never changes.
pub(crate) fn wasi_context(seed: [u8; 32], console: &Console) -> WasiCtx {
    let stream = |number| {
        let mut generator = ChaCha8Rng::from_seed(seed);
        generator.set_stream(number);
        generator
    };
    WasiCtx::builder()
        .stdout(console.stream(Channel::Stdout))
        .stderr(console.stream(Channel::Stderr))
        .secure_random(stream(0))
        .insecure_random(stream(1))
        .insecure_random_seed(stream(2).random())
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .build()
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.wasi_handles }
    }
}
