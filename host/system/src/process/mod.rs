//! This process and its machine: signals, standard output, cores and memory.

#[cfg_attr(target_os = "linux", path = "cpu_load_linux.rs")]
mod cpu_load;
mod cpu_time;
mod environment;
#[cfg_attr(target_os = "linux", path = "memory_limit_linux.rs")]
mod memory_limit;
mod signals;
#[cfg_attr(windows, path = "stdout_windows.rs")]
mod stdout;
#[cfg(unix)]
mod suspend;

pub use self::cpu_load::CpuLoad;
pub use self::cpu_time::{process_cpu_time, thread_cpu_time};
pub use self::environment::{MemoryMapError, PYTHON, host_name, limit_heaps, max_open_files, with_main_stack};
pub use self::memory_limit::memory_limit;
pub use self::signals::{StopSignals, around_suspend};
pub use self::stdout::RawStdout;
