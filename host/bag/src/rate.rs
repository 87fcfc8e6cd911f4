//! A limit of requests a second for each site, which holds across the pool.
//!
//! One row for each site holds the time of its next free turn, so the limit is as exact as the workers' clocks agree.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use crate::id::hash;
use crate::{Pool, Result, Timestamp};

pub(crate) const TURNS: &str = "turns";

/// Lets one task of this process at a time write each site's row, which spares the store their conflicts.
#[derive(Clone, Default)]
pub(crate) struct Turns(Arc<Mutex<BTreeMap<String, Weak<tokio::sync::Mutex<()>>>>>);

impl Turns {
    fn line_for(&self, site: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut lines = self.0.lock();
        lines.retain(|_, line| line.strong_count() > 0);
        let line = lines.get(site).and_then(Weak::upgrade).unwrap_or_default();
        lines.insert(site.into(), Arc::downgrade(&line));
        line
    }
}

impl Pool {
    pub async fn wait_turn(&self, site: &str, requests_per_second: f64) -> Result<()> {
        let spacing = Duration::try_from_secs_f64(requests_per_second.recip()).unwrap_or(Duration::MAX);
        let key = hex::encode(hash::<16>(&[site.to_ascii_lowercase().as_bytes()]));
        let line = self.turns.line_for(&key);
        let at_the_front = line.lock().await;
        let mut turn = Timestamp::default();
        let reserve = |free: Option<&Timestamp>| {
            turn = self.env().now().max(free.copied().unwrap_or_default());
            Ok(Some(turn + spacing))
        };
        self.rows(TURNS).update(&key, reserve).await?;
        // Waiting at the front keeps each process to one reservation, so a cancelled job leaves no long backlog.
        tokio::time::sleep(turn.since(self.env().now())).await;
        drop(at_the_front);
        Ok(())
    }
}
