//! Processor time, in user code and in the kernel. Windows counts it in steps of about 16 ms.

pub use self::system::{process_cpu_time, thread_cpu_time};

#[cfg(unix)]
mod system {
    use std::time::Duration;

    use rustix::time::{ClockId, clock_gettime};

    pub fn process_cpu_time() -> Duration {
        clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
    }

    pub fn thread_cpu_time() -> Duration {
        clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
    }
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "these clocks have no safe interface")]
mod system {
    use std::time::Duration;

    use windows_sys::Win32::Foundation::FILETIME;
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetCurrentThread, GetProcessTimes, GetThreadTimes};

    pub fn process_cpu_time() -> Duration {
        let [mut start, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
        // SAFETY: the handle is always valid, and the call only writes to the four times.
        unsafe { GetProcessTimes(GetCurrentProcess(), &mut start, &mut end, &mut kernel, &mut user) };
        duration(kernel) + duration(user)
    }

    pub fn thread_cpu_time() -> Duration {
        let [mut start, mut end, mut kernel, mut user] = [FILETIME::default(); 4];
        // SAFETY: as above.
        unsafe { GetThreadTimes(GetCurrentThread(), &mut start, &mut end, &mut kernel, &mut user) };
        duration(kernel) + duration(user)
    }

    fn duration(time: FILETIME) -> Duration {
        Duration::from_nanos((u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)) * 100)
    }
}
