//! A worker's settings.

use std::time::Duration;

use taskbag_protocol::JobId;

#[derive(Debug, Clone)]
pub struct Config {
    /// How many tasks compute at once.
    pub slots: usize,
    /// How many tasks may be in progress at once, including those that wait for I/O.
    pub in_flight: usize,
    /// No further task starts while the tasks in progress hold this much memory in total.
    pub memory_bytes: u64,
    pub group: Option<String>,
    /// The names of the secrets that the runner has.
    pub secrets: Vec<String>,
    /// Unless this is empty, serve no other jobs and fire no schedules.
    pub only_jobs: Vec<JobId>,
    /// The duration of a lease. If this worker dies, its packs go to other workers after this time.
    pub lease: Duration,
    /// How long running tasks get to finish or checkpoint when the worker is asked to shut down.
    pub grace: Duration,
    /// Shut down after this long without work.
    pub exit_when_idle: Option<Duration>,
    /// The machine's name, as shown in the worker list.
    pub machine: String,
}

impl Config {
    pub const IN_FLIGHT: usize = 64;
    pub const LEASE: Duration = Duration::from_secs(15);

    pub fn new(slots: usize) -> Self {
        Self {
            slots,
            in_flight: Self::IN_FLIGHT.max(2 * slots),
            memory_bytes: u64::MAX,
            group: None,
            secrets: Vec::new(),
            only_jobs: Vec::new(),
            lease: Self::LEASE,
            grace: Duration::from_secs(10),
            exit_when_idle: None,
            machine: String::new(),
        }
    }

    /// How often leases are renewed and active jobs are polled.
    pub fn heartbeat(&self) -> Duration {
        (self.lease / 3).min(Duration::from_secs(5))
    }
}
