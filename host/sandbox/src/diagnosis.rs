//! Says why a guest was stopped, in a message that its author can act on.

use bytesize::ByteSize;
use taskbag_protocol::Failure;
use taskbag_system::process::MemoryMapError;
use wasmtime::component::ResourceTableError;
use wasmtime::{Error, PoolConcurrencyLimitError, Trap, WasmBacktrace};
use wasmtime_wasi::I32Exit;

use crate::backtrace;
use crate::guest::{MAX_HANDLES, MAX_WASI_HANDLES};
use crate::runtime::console::StderrTail;
use crate::runtime::engine::GUEST_STACK_BYTES;
use crate::runtime::memory::OutOfMemory;
use crate::runtime::time_limit::OutOfTime;

/// The log keeps more of each line.
const MAX_QUOTED_LINE_BYTES: usize = 500;

/// What a message calls the guest.
#[derive(Clone, Copy)]
pub(crate) enum GuestKind {
    Plugin,
    Command,
}

impl GuestKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Plugin => "plugin",
            Self::Command => "program",
        }
    }
}

/// A guest is deterministic, so whatever stopped it would stop it again, except for the clock and the host.
pub(crate) fn failure(kind: GuestKind, trap: &Error, stderr_tail: &StderrTail, backtrace: bool) -> Failure {
    if let Some(failure @ (Failure::Transient(_) | Failure::Interrupted(_))) = trap.downcast_ref() {
        return failure.clone();
    }
    let message = describe(kind, trap, stderr_tail, backtrace);
    if trap.is::<OutOfTime>() {
        Failure::Transient(message)
    } else if trap.is::<PoolConcurrencyLimitError>() || trap.is::<MemoryMapError>() {
        Failure::Interrupted(format!("the worker could not start an instance: {trap:#}"))
    } else {
        Failure::Permanent(message)
    }
}

/// The first line gives the cause. The end of standard error follows it, and then the backtrace if it is wanted.
pub(crate) fn describe(kind: GuestKind, trap: &Error, stderr_tail: &StderrTail, backtrace: bool) -> String {
    let mut text = cause(kind.noun(), trap, stderr_tail);
    if !stderr_tail.lines.is_empty() {
        text += "\nstandard error ended with:";
        stderr_tail.lines.iter().for_each(|line| text += &format!("\n  {}", shortened(line)));
    }
    if let Some(calls) = trap.downcast_ref::<WasmBacktrace>().filter(|_| backtrace) {
        text += &format!("\n{}", backtrace::describe(calls));
    }
    text
}

fn cause(guest: &str, trap: &Error, stderr_tail: &StderrTail) -> String {
    if let Some(error) = trap.downcast_ref::<OutOfMemory>() {
        error.to_string()
    } else if let Some(error) = trap.downcast_ref::<OutOfTime>() {
        error.to_string()
    } else if let Some(failure) = trap.downcast_ref::<Failure>() {
        failure.to_string()
    } else if let Some((place, message)) = stderr_tail.panic.split_first() {
        let message: Vec<_> = message.iter().map(|line| shortened(line)).collect();
        format!("the {guest} panicked at {} {}", shortened(place), message.join("\n"))
    } else if stderr_tail.lines.back().is_some_and(|line| line.starts_with("memory allocation of ")) {
        "the task ran out of memory: it asked for more than WebAssembly's 4 GiB hold. Make the tasks smaller".into()
    } else if overflowed_stack(trap) {
        let stack = ByteSize(GUEST_STACK_BYTES as u64);
        format!("the task overflowed its stack of {stack}: recurse less deeply, or keep large values on the heap")
    } else if let Some(I32Exit(status)) = trap.downcast_ref() {
        format!("the plugin exited with status {status}: a task ends by returning from `run`")
    } else if let Some(ResourceTableError::Full) = trap.downcast_ref() {
        format!(
            "the task has too many handles open: it may have {MAX_HANDLES} of Taskbag's and {MAX_WASI_HANDLES} of \
             WASI's. Drop those that it has finished with"
        )
    } else {
        format!("the {guest} crashed ({}): `taskbag replay` shows where", trap.root_cause())
    }
}

/// A guest has two stacks. Wasmtime watches the one for calls. The one for large values lies at the start of the guest's
/// memory and grows down, so that it wraps round to the last addresses, which Wasmtime gives only as text.
fn overflowed_stack(trap: &Error) -> bool {
    match trap.downcast_ref() {
        Some(Trap::StackOverflow) => true,
        Some(Trap::MemoryOutOfBounds) => trap
            .chain()
            .filter_map(|cause| fault_address(&cause.to_string()))
            .any(|address| address.abs_diff(1 << u32::BITS) < 16 * GUEST_STACK_BYTES as u64),
        _ => false,
    }
}

fn fault_address(message: &str) -> Option<u64> {
    let digits = message.strip_prefix("memory fault at wasm address 0x")?.split(' ').next()?;
    u64::from_str_radix(digits, 16).ok()
}

fn shortened(line: &str) -> String {
    let kept = &line[..line.floor_char_boundary(MAX_QUOTED_LINE_BYTES)];
    if kept.len() < line.len() { format!("{kept}…") } else { kept.to_owned() }
}
