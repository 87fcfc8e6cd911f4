use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::wrappers::intercept::{Call, Interceptor, Op, Reply};
use crate::{Error, Notifier, Result, Store};

/// The chance, from 0 to 1, that a call gets each fault. The default is no faults.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Faults {
    /// The process dies, just before the call takes effect or just after.
    pub crash: f64,
    /// The call takes effect, and gives `Error::Unavailable`.
    pub lost_reply: f64,
    /// The call has no effect, and gives `Error::Unavailable`.
    pub throttle: f64,
    /// A send, receive or renewal is made twice and only the second is answered, as when a back end retries.
    pub duplicate: f64,
    /// A leased message reappears before its lease has run out.
    pub early: f64,
    /// A new message stays hidden for up to `longest_stall` more, so that later ones overtake it.
    pub reorder: f64,
    /// The call waits for up to `longest_stall`, before it takes effect or after.
    pub stall: f64,
    pub longest_stall: Duration,
}

impl Faults {
    /// Every fault, each with the same chance.
    pub fn all(chance: f64, longest_stall: Duration) -> Self {
        Self {
            crash: chance,
            lost_reply: chance,
            throttle: chance,
            duplicate: chance,
            early: chance,
            reorder: chance,
            stall: chance,
            longest_stall,
        }
    }
}

/// When a fault occurs: before the call takes effect, or after.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
}

/// The source of one simulation's faults. Clones share it.
#[derive(Clone)]
pub struct Chaos(Arc<Mutex<FaultSource>>);

struct FaultSource {
    random: ChaCha8Rng,
    faults: Faults,
    injected: u64,
}

impl Chaos {
    pub fn new(seed: u64, faults: Faults) -> Self {
        Self(Arc::new(Mutex::new(FaultSource { random: ChaCha8Rng::seed_from_u64(seed), faults, injected: 0 })))
    }

    /// Changes the chances for every process. `Faults::default()` ends the faults, but a crashed process stays crashed.
    pub fn set(&self, faults: Faults) {
        self.0.lock().faults = faults;
    }

    /// How many random faults have been drawn.
    pub fn injected(&self) -> u64 {
        self.0.lock().injected
    }

    /// `store` as one more process sees it. As on Azure, its notifications reach no other process.
    pub fn process(&self, store: &Store) -> (Store, Process) {
        let process = Process { chaos: self.clone(), state: watch::Sender::default() };
        (Store { notifier: Notifier::default(), ..store.intercepted(process.clone()) }, process)
    }
}

/// The faults that one call gets.
struct CallFaults {
    crash: Option<Moment>,
    failure: Option<Moment>,
    stall: Option<(Moment, Duration)>,
    duplicate: bool,
}

impl FaultSource {
    fn occurs(&mut self, chance: f64) -> bool {
        let occurred = self.random.random::<f64>() < chance;
        self.injected += u64::from(occurred);
        occurred
    }

    fn moment(&mut self) -> Moment {
        if self.random.random() { Moment::Before } else { Moment::After }
    }

    fn up_to(&mut self, longest: Duration) -> Duration {
        longest.mul_f64(self.random.random())
    }

    fn draw(&mut self, op: Op) -> CallFaults {
        let faults = self.faults;
        let throttled = self.occurs(faults.throttle).then_some(Moment::Before);
        CallFaults {
            crash: self.occurs(faults.crash).then(|| self.moment()),
            failure: throttled.or_else(|| self.occurs(faults.lost_reply).then_some(Moment::After)),
            stall: self.occurs(faults.stall).then(|| (self.moment(), self.up_to(faults.longest_stall))),
            duplicate: matches!(op, Op::Send | Op::Receive | Op::Renew) && self.occurs(faults.duplicate),
        }
    }
}

/// One simulated process. Once it has crashed, none of its calls takes effect or returns.
#[derive(Clone)]
pub struct Process {
    chaos: Chaos,
    state: watch::Sender<ProcessState>,
}

#[derive(Default)]
struct ProcessState {
    calls: u64,
    planned_crash: Option<(u64, Moment)>,
    crashed: bool,
    frozen_until: Option<Instant>,
}

impl Process {
    pub fn crash(&self) {
        self.state.send_modify(|state| state.crashed = true);
    }

    /// Plans a crash at the process's call number `call`, counting from 0, so that a test can try every one.
    pub fn crash_at(&self, call: u64, moment: Moment) {
        self.state.send_modify(|state| state.planned_crash = Some((call, moment)));
    }

    /// Holds back the process's calls, and the replies to those in progress.
    pub fn freeze_for(&self, duration: Duration) {
        self.state.send_modify(|state| state.frozen_until = Some(Instant::now() + duration));
    }

    pub fn has_crashed(&self) -> bool {
        self.state.borrow().crashed
    }

    /// Waits for the crash, after which the simulation should drop the process's tasks.
    pub async fn crashed(&self) {
        // The channel cannot close while `self` holds its sender.
        let _ = self.state.subscribe().wait_for(|state| state.crashed).await;
    }

    /// How many calls the process has begun.
    pub fn calls(&self) -> u64 {
        self.state.borrow().calls
    }

    fn begin_call(&self, op: Op) -> CallFaults {
        let mut faults = self.chaos.0.lock().draw(op);
        self.state.send_if_modified(|state| {
            if let Some((_, moment)) = state.planned_crash.filter(|&(call, _)| call == state.calls) {
                faults.crash = Some(moment);
            }
            state.calls += 1;
            false
        });
        faults
    }

    async fn inject(&self, faults: &CallFaults, now: Moment) -> Result<()> {
        if let Some((_, stall)) = faults.stall.filter(|&(moment, _)| moment == now) {
            tokio::time::sleep(stall).await;
        }
        let frozen_until = self.state.borrow().frozen_until;
        if let Some(until) = frozen_until {
            tokio::time::sleep_until(until).await;
        }
        if faults.crash == Some(now) {
            self.crash();
        }
        if self.has_crashed() {
            std::future::pending::<()>().await;
        }
        match faults.failure.filter(|&moment| moment == now) {
            Some(Moment::Before) => Err(Error::Unavailable("the simulated store is busy".into())),
            Some(Moment::After) => Err(Error::Unavailable("the simulated store's reply was lost".into())),
            None => Ok(()),
        }
    }
}

impl Interceptor for Process {
    async fn around<T: Reply, F: Future<Output = Result<T>> + Send>(
        &self,
        call: Call<'_>,
        run: impl Fn() -> F + Send + Sync,
    ) -> Result<T> {
        let faults = self.begin_call(call.op);
        self.inject(&faults, Moment::Before).await?;
        if faults.duplicate {
            let _lost_reply = run().await;
        }
        let reply = run().await;
        self.inject(&faults, Moment::After).await?;
        reply
    }

    fn hide_for(&self, op: Op, duration: Duration) -> Duration {
        let mut source = self.chaos.0.lock();
        let faults = source.faults;
        match op {
            Op::Send if source.occurs(faults.reorder) => duration.saturating_add(source.up_to(faults.longest_stall)),
            Op::Receive | Op::Renew if source.occurs(faults.early) => source.up_to(duration),
            _ => duration,
        }
    }
}
