use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::intercept::{Call, Interceptor, Op, Reply};
use crate::{Bell, Error, Result, Store};

/// The chance, from 0 to 1, that each fault strikes a call. The default is no faults.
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

/// When a fault strikes: before the call takes effect, or after.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    Before,
    After,
}

/// The source of one simulation's faults. Clones share it.
#[derive(Clone)]
pub struct Chaos(Arc<Mutex<Dice>>);

struct Dice {
    random: ChaCha8Rng,
    faults: Faults,
    injected: u64,
}

impl Chaos {
    pub fn new(seed: u64, faults: Faults) -> Self {
        Self(Arc::new(Mutex::new(Dice { random: ChaCha8Rng::seed_from_u64(seed), faults, injected: 0 })))
    }

    /// Changes the chances for every process. `Faults::default()` ends the faults, though the dead stay dead.
    pub fn set(&self, faults: Faults) {
        self.0.lock().faults = faults;
    }

    /// How many random faults have been drawn.
    pub fn injected(&self) -> u64 {
        self.0.lock().injected
    }

    /// `store` as one more process sees it. As on Azure, its bell reaches no other process.
    pub fn process(&self, store: &Store) -> (Store, Process) {
        let process = Process { chaos: self.clone(), life: watch::Sender::default() };
        (Store { bell: Bell::default(), ..store.intercepted(process.clone()) }, process)
    }
}

/// What befalls one call.
struct Fate {
    crash: Option<Moment>,
    failure: Option<Moment>,
    stall: Option<(Moment, Duration)>,
    duplicate: bool,
}

impl Dice {
    fn strikes(&mut self, chance: f64) -> bool {
        let struck = self.random.random::<f64>() < chance;
        self.injected += u64::from(struck);
        struck
    }

    fn moment(&mut self) -> Moment {
        if self.random.random() { Moment::Before } else { Moment::After }
    }

    fn up_to(&mut self, longest: Duration) -> Duration {
        longest.mul_f64(self.random.random())
    }

    fn fate(&mut self, op: Op) -> Fate {
        let faults = self.faults;
        let throttled = self.strikes(faults.throttle).then_some(Moment::Before);
        Fate {
            crash: self.strikes(faults.crash).then(|| self.moment()),
            failure: throttled.or_else(|| self.strikes(faults.lost_reply).then_some(Moment::After)),
            stall: self.strikes(faults.stall).then(|| (self.moment(), self.up_to(faults.longest_stall))),
            duplicate: matches!(op, Op::Send | Op::Receive | Op::Renew) && self.strikes(faults.duplicate),
        }
    }
}

/// One simulated process. Once it has crashed, none of its calls takes effect or returns.
#[derive(Clone)]
pub struct Process {
    chaos: Chaos,
    life: watch::Sender<Life>,
}

#[derive(Default)]
struct Life {
    calls: u64,
    planned_crash: Option<(u64, Moment)>,
    crashed: bool,
    frozen_until: Option<Instant>,
}

impl Process {
    pub fn crash(&self) {
        self.life.send_modify(|life| life.crashed = true);
    }

    /// Plans a crash at the process's call number `call`, counting from 0, so that a test can try every one.
    pub fn crash_at(&self, call: u64, moment: Moment) {
        self.life.send_modify(|life| life.planned_crash = Some((call, moment)));
    }

    /// Holds back the process's calls, and the replies to those under way.
    pub fn freeze_for(&self, duration: Duration) {
        self.life.send_modify(|life| life.frozen_until = Some(Instant::now() + duration));
    }

    pub fn has_crashed(&self) -> bool {
        self.life.borrow().crashed
    }

    /// Waits for the crash, after which the simulation should drop the process's tasks.
    pub async fn crashed(&self) {
        // The channel cannot close while `self` holds its sender.
        let _ = self.life.subscribe().wait_for(|life| life.crashed).await;
    }

    /// How many calls the process has begun.
    pub fn calls(&self) -> u64 {
        self.life.borrow().calls
    }

    fn begin_call(&self, op: Op) -> Fate {
        let mut fate = self.chaos.0.lock().fate(op);
        self.life.send_if_modified(|life| {
            if let Some((_, moment)) = life.planned_crash.filter(|&(call, _)| call == life.calls) {
                fate.crash = Some(moment);
            }
            life.calls += 1;
            false
        });
        fate
    }

    async fn suffer(&self, fate: &Fate, now: Moment) -> Result<()> {
        if let Some((_, stall)) = fate.stall.filter(|&(moment, _)| moment == now) {
            tokio::time::sleep(stall).await;
        }
        let frozen_until = self.life.borrow().frozen_until;
        if let Some(thaw) = frozen_until {
            tokio::time::sleep_until(thaw).await;
        }
        if fate.crash == Some(now) {
            self.crash();
        }
        if self.has_crashed() {
            std::future::pending::<()>().await;
        }
        match fate.failure.filter(|&moment| moment == now) {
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
        let fate = self.begin_call(call.op);
        self.suffer(&fate, Moment::Before).await?;
        if fate.duplicate {
            let _unheard = run().await;
        }
        let reply = run().await;
        self.suffer(&fate, Moment::After).await?;
        reply
    }

    fn hide_for(&self, op: Op, duration: Duration) -> Duration {
        let mut dice = self.chaos.0.lock();
        let faults = dice.faults;
        match op {
            Op::Send if dice.strikes(faults.reorder) => duration.saturating_add(dice.up_to(faults.longest_stall)),
            Op::Receive | Op::Renew if dice.strikes(faults.early) => dice.up_to(duration),
            _ => duration,
        }
    }
}
