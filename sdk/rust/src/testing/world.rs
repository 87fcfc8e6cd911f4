//! Ranks over memory. Each has a thread, but they take turns, so a test goes the same way every time.

use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::host::blobs::Data;
use super::host::plugin::Failure;
use super::host::ranks::Message;
use super::state::{self, Effects, JobState, TaskState};

pub struct World {
    mail: Mutex<Mail>,
    turn_passed: Condvar,
}

pub struct Mail {
    pub ranks: Vec<Mailbox>,
    turn: usize,
    /// Once a rank has failed, the others are stopped.
    failure: Option<Failure>,
}

#[derive(Default)]
pub struct Mailbox {
    /// Each with its channel.
    pub messages: VecDeque<(String, Message)>,
    pub work: VecDeque<Data>,
    pub waits_for: Option<String>,
    has_ended: bool,
}

/// Unwinds a rank whose world has failed.
struct Stopped;

/// Makes one attempt at every rank.
pub fn attempt(
    job: &Arc<JobState>,
    tasks: &[TaskState],
    number: u32,
    plugin: fn() -> Result<(), Failure>,
) -> Result<Vec<Effects>, Failure> {
    let ranks = tasks.iter().map(|_| Mailbox::default()).collect();
    let world =
        Arc::new(World { mail: Mutex::new(Mail { ranks, turn: 0, failure: None }), turn_passed: Condvar::new() });
    let blobs = state::blobs();
    let run = |rank: usize| {
        state::share_blobs(blobs.clone());
        let _leaving = Leaving(&world, rank);
        world.await_turn(rank);
        let task = TaskState { world: Some((world.clone(), rank)), ..tasks[rank].clone() };
        let (returned, effects) = state::attempt(job.clone(), task, number, plugin);
        world.mail().failure = returned.err();
        effects
    };
    let ended: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..tasks.len()).map(|rank| scope.spawn(move || run(rank))).collect();
        threads.into_iter().map(|thread| thread.join()).collect()
    });
    let mut effects = Vec::new();
    for ending in ended {
        match ending {
            Ok(done) => effects.push(done),
            Err(panic) if panic.is::<Stopped>() => {}
            Err(panic) => resume_unwind(panic),
        }
    }
    let mut mail = world.mail();
    mail.failure.take().or_else(|| mail.broken_checkpoint(&effects).map(Failure::Permanent)).map_or(Ok(effects), Err)
}

impl World {
    pub fn mail(&self) -> MutexGuard<'_, Mail> {
        self.mail.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets every other rank that can go on have a turn.
    pub fn give_way(&self, rank: usize) {
        self.pass_turn(rank);
        self.await_turn(rank);
    }

    fn pass_turn(&self, from: usize) {
        let mut mail = self.mail();
        let size = mail.ranks.len();
        let can_go_on = |rank: &usize| !mail.ranks[*rank].has_ended && mail.ranks[*rank].waits_for.is_none();
        match (1..=size).map(|step| (from + step) % size).find(can_go_on) {
            Some(next) => mail.turn = next,
            None if mail.failure.is_none() => mail.failure = mail.deadlock().map(Failure::Permanent),
            None => {}
        }
        self.turn_passed.notify_all();
    }

    fn await_turn(&self, rank: usize) {
        let waited = self.turn_passed.wait_while(self.mail(), |mail| mail.turn != rank && mail.failure.is_none());
        let has_failed = waited.unwrap_or_else(PoisonError::into_inner).failure.is_some();
        if has_failed {
            resume_unwind(Box::new(Stopped));
        }
    }
}

impl Mail {
    fn deadlock(&self) -> Option<String> {
        let waits = self.ranks.iter().enumerate();
        let waits = waits.filter_map(|(rank, it)| Some(format!("rank {rank} waits for {}", it.waits_for.as_ref()?)));
        let waits: Vec<_> = waits.collect();
        (!waits.is_empty()).then(|| format!("the ranks are deadlocked: {}", waits.join("; ")))
    }

    fn broken_checkpoint(&self, effects: &[Effects]) -> Option<String> {
        effects.iter().find(|effects| effects.checkpoint.is_some())?;
        if effects.iter().any(|effects| effects.checkpoint.is_none()) {
            return Some("some ranks checkpointed and others finished: ranks must checkpoint together".into());
        }
        let left: usize = self.ranks.iter().map(|mailbox| mailbox.messages.len() + mailbox.work.len()).sum();
        (left > 0).then(|| format!("a checkpoint would lose {left} of the ranks' messages or pieces of work"))
    }
}

/// Passes the turn on, however a rank ends.
struct Leaving<'a>(&'a World, usize);

impl Drop for Leaving<'_> {
    fn drop(&mut self) {
        self.0.mail().ranks[self.1].has_ended = true;
        self.0.pass_turn(self.1);
    }
}
