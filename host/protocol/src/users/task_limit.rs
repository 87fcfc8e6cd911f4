//! Dividing a user's limit on running tasks among the workers that serve the user's jobs.
//!
//! One row lists how many tasks each of those workers may be running. A worker raises its own number only by what the
//! others leave free, in a conditional write, so the sum never passes the limit.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::name::UserName;
use crate::format::layout::TASK_LIMITS;
use crate::{Error, Pool, Result, Timestamp, WorkerId};

/// What does not divide evenly moves on to other workers at this interval, since one may have jobs that others cannot
/// serve.
const ROTATION_INTERVAL: Duration = Duration::from_secs(60);

type Claims = BTreeMap<WorkerId, StoredClaim>;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct StoredClaim {
    tasks: u32,
    expires: Timestamp,
}

/// One worker's part of one user's limit.
pub struct TaskLimitClaim {
    pool: Pool,
    user: UserName,
    id: WorkerId,
    /// How long the claim lasts if it is not renewed.
    duration: Duration,
}

impl TaskLimitClaim {
    pub fn new(pool: &Pool, user: UserName, duration: Duration) -> Self {
        Self { pool: pool.clone(), user, id: WorkerId(pool.env().random()), duration }
    }

    /// Returns how many of the user's tasks this worker may run from now on. `in_use` is the most that it can be
    /// running until it has applied that answer, and stays reserved until the next renewal.
    pub async fn renew(&self, limit: u32, in_use: u32) -> Result<u32> {
        let mut allowed = 0;
        let renew = |claims: &mut Claims, now: Timestamp| {
            let left_free = limit.saturating_sub(claims.values().map(|claim| claim.tasks).sum());
            let position = claims.range(..self.id).count();
            allowed = equal_part(limit, claims.len() + 1, position, now).min(left_free);
            claims.insert(self.id, StoredClaim { tasks: allowed.max(in_use), expires: now + self.duration });
        };
        self.update(renew).await?;
        Ok(allowed)
    }

    /// Frees the claim at once. None of the user's tasks may be running on this worker.
    pub async fn release(&self) -> Result<()> {
        self.update(|_, _| {}).await
    }

    /// `change` gets the live claims of the other workers.
    async fn update(&self, mut change: impl FnMut(&mut Claims, Timestamp)) -> Result<()> {
        let update = |claims: Option<&Claims>| {
            let (mut claims, now) = (claims.cloned().unwrap_or_default(), self.pool.env().now());
            claims.retain(|id, claim| *id != self.id && claim.expires > now);
            change(&mut claims, now);
            Ok(Some(claims))
        };
        let rows = self.pool.rows(TASK_LIMITS);
        let updated = rows.update(self.user.as_str(), update).await;
        if let Err(Error::Damaged(_)) = updated {
            // Every worker writes its claim again at its next renewal.
            rows.delete(self.user.as_str(), None).await?;
        }
        updated.map(drop)
    }
}

/// The part of `limit` for the worker at `position`, of `workers` in all.
fn equal_part(limit: u32, workers: usize, position: usize, now: Timestamp) -> u32 {
    let rotations = now.since(Timestamp::default()).as_secs() / ROTATION_INTERVAL.as_secs();
    let (workers, position) = (workers as u32, ((position as u64 + rotations) % workers as u64) as u32);
    limit / workers + u32::from(position < limit % workers)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use taskbag_storage::Store;

    use super::*;
    use crate::Env;

    const DURATION: Duration = Duration::from_secs(15);

    #[tokio::test(start_paused = true)]
    async fn workers_reach_equal_parts_without_ever_passing_the_limit() {
        let pool = Pool::new(Store::in_memory(), Env::simulated(SystemTime::UNIX_EPOCH, 1));
        let claims = [(); 3].map(|()| TaskLimitClaim::new(&pool, "ann".parse().unwrap(), DURATION));
        let mut allowed = [0; 3];
        for worker in (0..3).cycle().take(12) {
            allowed[worker] = claims[worker].renew(7, allowed[worker]).await.unwrap();
            assert!(allowed.iter().sum::<u32>() <= 7, "{allowed:?}");
        }
        let first = allowed[0];
        allowed.sort();
        assert_eq!(allowed, [2, 2, 3]);

        claims[1].release().await.unwrap();
        assert!((3..=4).contains(&claims[0].renew(7, first).await.unwrap()));
        tokio::time::advance(DURATION).await;
        assert_eq!(claims[0].renew(7, first).await.unwrap(), 7);
    }
}
