//! How many cores other programs leave to this one, on macOS and Windows.

use std::time::{Duration, Instant};

use super::cpu_time::process_cpu_time;

pub struct CpuLoad {
    system: Option<sysinfo::System>,
    sampled_at: Instant,
    own_time: Duration,
}

impl CpuLoad {
    pub fn start() -> Self {
        let mut system = sysinfo::System::new().ok();
        system.iter_mut().for_each(sysinfo::System::refresh_cpu_usage);
        Self { system, sampled_at: Instant::now(), own_time: process_cpu_time() }
    }

    /// The mean since the last call.
    pub fn spare_cores(&mut self) -> Option<usize> {
        let system = self.system.as_mut()?;
        system.refresh_cpu_usage();
        let (now, own_time) = (Instant::now(), process_cpu_time());
        let own_cores = own_time.saturating_sub(self.own_time).div_duration_f32(now - self.sampled_at);
        (self.sampled_at, self.own_time) = (now, own_time);
        let cores = system.cpus().len() as f32;
        let idle_cores = cores * (1.0 - system.global_cpu_usage() / 100.0);
        Some((idle_cores + own_cores).min(cores).round() as usize)
    }
}
