//! A WASI preview 1 command that prints what its clocks show before and after it sleeps for 20 ms, as raw numbers.

#![no_std]
#![no_main]

#[repr(C)]
struct Buffer(*const u8, usize);

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn clock_time_get(clock: u32, precision: u64, time: &mut u64) -> u32;
    fn poll_oneoff(subscription: &[u64; 6], event: &mut [u64; 4], count: u32, events: &mut u32) -> u32;
    fn fd_write(fd: u32, buffers: &Buffer, count: u32, size: &mut usize) -> u32;
}

const REAL_TIME: u32 = 0;
const MONOTONIC: u32 = 1;

#[unsafe(no_mangle)]
unsafe extern "C" fn _start() {
    let mut times = [0; 2];
    unsafe {
        clock_time_get(REAL_TIME, 0, &mut times[0]);
        poll_oneoff(&[0, 0, MONOTONIC.into(), 20_000_000, 0, 0], &mut [0; 4], 1, &mut 0);
        clock_time_get(MONOTONIC, 0, &mut times[1]);
        fd_write(1, &Buffer(times.as_ptr().cast(), size_of_val(&times)), 1, &mut 0);
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}
