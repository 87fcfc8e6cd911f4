//! Wasmtime's settings.

use std::num::NonZeroUsize;

use wasmtime::component::Component;
use wasmtime::{
    Config, Enabled, Engine, InstanceAllocationStrategy, OptLevel, PoolingAllocationConfig, RegallocAlgorithm,
    WasmBacktraceDetails,
};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// The most stack that a guest's calls may use.
pub(crate) const GUEST_STACK_BYTES: usize = MIB;
/// Host functions run on the guest's stack, beyond its own frames.
const HOST_STACK_BYTES: usize = MIB;
const BACKTRACE_FRAMES: usize = 64;

/// The pool is counted in shares. One share holds a plugin with a few components linked into it.
const MEMORIES_PER_SHARE: u32 = 4;
const TABLES_PER_SHARE: u32 = 8;
/// The most shares that one task takes, so that it fits the smallest pool.
const MAX_SHARES: u32 = 8;
const MAX_TABLE_ELEMENTS: usize = 100_000;
/// How much of each memory stays mapped between tasks: resetting a page costs less than faulting it in again.
const RESIDENT_MEMORY_BYTES: usize = 16 * MIB;
/// The same where the kernel cannot say which pages were written, so that every task pays for all of them.
const UNTRACKED_RESIDENT_BYTES: usize = 256 * KIB;
/// Past this many idle memories, new code takes over one of them instead of adding its own.
const MAX_IDLE_MEMORIES: u32 = 16;

/// The number of shares in a pool for `max_instances` ordinary tasks.
pub(crate) fn pool_shares(max_instances: u32) -> u32 {
    max_instances.max(MAX_SHARES)
}

/// The number of shares that each instance of `component` takes.
pub(crate) fn shares_needed(component: &Component) -> u32 {
    component.resources_required().map_or(MAX_SHARES, |needs| {
        let shares = needs.num_memories.div_ceil(MEMORIES_PER_SHARE).max(needs.num_tables.div_ceil(TABLES_PER_SHARE));
        shares.clamp(1, MAX_SHARES)
    })
}

/// The engine that runs tasks: fast code, in instances that are cheap to start.
pub(crate) fn for_tasks(shares: u32) -> wasmtime::Result<Engine> {
    Engine::new(common().allocation_strategy(InstanceAllocationStrategy::Pooling(pool(shares)))).or_else(|error| {
        tracing::warn!("tasks will run more slowly, since address space for a pool of them was refused: {error:#}");
        Engine::new(with_little_address_space(&mut common()))
    })
}

/// The engine that compiles code for other machines of this system and architecture. Wasmtime refuses that code on a
/// processor that lacks one of its features.
#[expect(unsafe_code, reason = "Cranelift's flags can make code that a processor cannot run")]
pub(crate) fn for_precompiling() -> wasmtime::Result<Engine> {
    let mut config = common();
    // Naming a target keeps Wasmtime from using every feature of this processor.
    config.target(&target_lexicon::HOST.to_string())?;
    if cfg!(target_arch = "x86_64") {
        // SAFETY: this engine runs nothing, and one that loads its code checks the processor first.
        unsafe { config.cranelift_flag_enable("x86-64-v3") };
    }
    Engine::new(&config)
}

/// The engine that reads manifests: it compiles several times faster, to slow code that runs once.
pub(crate) fn for_inspection() -> wasmtime::Result<Engine> {
    let mut config = common();
    config.cranelift_opt_level(OptLevel::None).cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
    Engine::new(with_little_address_space(&mut config))
}

fn common() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        // Without this, results would depend on the processor. NaNs are left as the processor makes them, since
        // canonical ones double the time of arithmetic plugins: see "Floating point" in the sandbox's manual.
        .relaxed_simd_deterministic(true)
        .wasm_wide_arithmetic(true)
        .concurrency_support(false)
        .max_wasm_stack(GUEST_STACK_BYTES)
        .async_stack_size(GUEST_STACK_BYTES + HOST_STACK_BYTES)
        .wasm_backtrace_details(WasmBacktraceDetails::Enable)
        .wasm_backtrace_max_frames(NonZeroUsize::new(BACKTRACE_FRAMES))
        // Registering unwind tables slows every load, and only native debuggers read them. Windows requires them.
        .native_unwind_info(cfg!(windows));
    config
}

/// Checks bounds in code instead of reserving 4 GiB for each memory.
fn with_little_address_space(config: &mut Config) -> &mut Config {
    config.memory_reservation(0).memory_guard_size(64 * KIB as u64).memory_reservation_for_growth(64 * MIB as u64)
}

fn pool(shares: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    let knows_written_pages = PoolingAllocationConfig::is_pagemap_scan_available();
    pool.total_component_instances(shares)
        .total_stacks(shares)
        .total_memories(shares * MEMORIES_PER_SHARE)
        .total_tables(shares * TABLES_PER_SHARE)
        // Core instances reserve nothing. Each store limits its own.
        .total_core_instances(u32::MAX)
        .max_memories_per_component(MAX_SHARES * MEMORIES_PER_SHARE)
        .max_tables_per_component(MAX_SHARES * TABLES_PER_SHARE)
        .max_memories_per_module(MEMORIES_PER_SHARE)
        .max_tables_per_module(TABLES_PER_SHARE)
        .max_component_instance_size(8 * MIB)
        .max_core_instance_size(8 * MIB)
        .table_elements(MAX_TABLE_ELEMENTS)
        .linear_memory_keep_resident(if knows_written_pages { RESIDENT_MEMORY_BYTES } else { UNTRACKED_RESIDENT_BYTES })
        .max_unused_warm_slots(MAX_IDLE_MEMORIES)
        .table_keep_resident(64 * KIB)
        .pagemap_scan(Enabled::Auto);
    pool
}
