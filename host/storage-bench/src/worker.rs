//! One of the workers that load the store together, and its stopwatch.

use std::time::{Duration, Instant};

use anyhow::Result;
use bytes::Bytes;
use taskbag_storage::{Condition, PageBlobs, Settings, Store};

/// The pause between looks at the barrier, for each worker, so that a large team polls no harder than a small one.
const POLL_PER_WORKER: Duration = Duration::from_millis(1);

pub(crate) struct Worker {
    pub store: Store,
    pub pages: Option<PageBlobs>,
    /// Starts the name of everything that the team makes.
    pub team: String,
    /// Names the worker's own queue, partition and folder of blobs.
    pub name: String,
    team_size: u16,
    pub phases: Vec<Phase>,
}

/// One worker's calls of one kind.
pub(crate) struct Phase {
    pub workload: &'static str,
    pub operation: &'static str,
    /// The bytes that each call is about.
    pub size: usize,
    pub started: Instant,
    pub ended: Instant,
    pub latencies: Vec<Duration>,
    /// The bytes that the calls really moved.
    pub moved: usize,
}

pub(crate) fn name(team: &str, number: u16) -> String {
    format!("{team}-{number}")
}

impl Worker {
    /// Opens the store anew, so that workers share no connection.
    pub async fn join(location: &str, settings: &Settings, team: &str, number: u16, team_size: u16) -> Result<Self> {
        let (store, pages) = (Store::open_with(location, settings).await?, PageBlobs::of(location, settings)?);
        Ok(Self { store, pages, team: team.to_owned(), name: name(team, number), team_size, phases: Vec::new() })
    }

    /// Starts the next phase once the whole team is ready for it.
    pub async fn begin(&mut self, workload: &'static str, operation: &'static str, size: usize) -> Result<&mut Phase> {
        self.barrier().await?;
        let now = Instant::now();
        let phase = Phase { workload, operation, size, started: now, ended: now, latencies: Vec::new(), moved: 0 };
        Ok(self.phases.push_mut(phase))
    }

    async fn barrier(&self) -> Result<()> {
        let (table, phase) = (&self.store.table, format!("{}.", self.phases.len()));
        table.put(&self.team, &format!("{phase}{}", self.name), Bytes::new(), Condition::Always).await?;
        while table.scan(&self.team, &phase).await?.len() < self.team_size.into() {
            tokio::time::sleep(POLL_PER_WORKER * self.team_size.into()).await;
        }
        Ok(())
    }
}

impl Phase {
    /// Times a call that moves the phase's `size`.
    pub async fn time<T>(&mut self, call: impl Future<Output = taskbag_storage::Result<T>>) -> Result<T> {
        let size = self.size;
        self.time_moving(call, |_| size).await
    }

    /// Times a call whose answer tells how many bytes it moved.
    pub async fn time_moving<T>(
        &mut self,
        call: impl Future<Output = taskbag_storage::Result<T>>,
        moved: impl FnOnce(&T) -> usize,
    ) -> Result<T> {
        let started = Instant::now();
        let answer = call.await?;
        self.ended = Instant::now();
        self.latencies.push(self.ended - started);
        self.moved += moved(&answer);
        Ok(answer)
    }
}
