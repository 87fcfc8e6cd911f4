//! The log of who changed what.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use taskbag_storage::Row;

use super::name::UserName;
use crate::format::layout::CHANGES;
use crate::{Pool, Result, Timestamp};

const KEEP_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Change {
    pub at: Timestamp,
    pub user: UserName,
    /// What was done, such as "cancel".
    pub action: String,
    /// What it was done to, such as "job 6f1c…".
    pub target: String,
}

impl Pool {
    pub async fn log_change(&self, user: &UserName, action: &str, target: String) -> Result<()> {
        let at = self.env().now();
        let key = format!("{}.{}", time_key(at), hex::encode(self.env().random::<4>()));
        self.rows(CHANGES).put(&key, &Change { at, user: user.clone(), action: action.into(), target }).await
    }

    /// Up to `limit` changes, the newest first, each with its key. They are all older than the one whose key is `after`.
    pub async fn changes(&self, after: &str, limit: usize) -> Result<Vec<(String, Change)>> {
        let (rows, mut changes, mut next) = (self.rows(CHANGES), Vec::new(), None);
        loop {
            let page = self.store().table.scan_page(CHANGES, "", next.as_deref()).await?;
            for row in page.rows.iter().filter(|row| row.key.as_str() > after) {
                if changes.len() == limit {
                    return Ok(changes);
                }
                changes.extend(rows.decode_or_skip(row).await?.map(|change| (row.key.clone(), change)));
            }
            next = page.next;
            if next.is_none() {
                return Ok(changes);
            }
        }
    }

    /// The rows that garbage collection deletes.
    pub(crate) async fn expired_changes(&self) -> Result<Vec<Row>> {
        let since_1970 = self.env().now().since(Timestamp::default());
        let oldest_kept = time_key(Timestamp::default() + since_1970.saturating_sub(KEEP_FOR));
        let mut rows = self.rows(CHANGES).scan_raw("").await?;
        rows.retain(|row| row.key > oldest_kept);
        Ok(rows)
    }
}

/// Counts down, so that a scan finds the newest changes first.
fn time_key(at: Timestamp) -> String {
    format!("{:016x}", u64::MAX - at.since(Timestamp::default()).as_micros() as u64)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use taskbag_storage::Store;

    use super::*;
    use crate::Env;

    #[tokio::test(start_paused = true)]
    async fn changes_come_newest_first_and_expire() {
        let pool = Pool::new(Store::in_memory(), Env::simulated(SystemTime::UNIX_EPOCH + KEEP_FOR, 1));
        for target in ["a", "b", "c"] {
            pool.log_change(&UserName::ADMIN, "remove", target.into()).await.unwrap();
            tokio::time::advance(KEEP_FOR * 2 / 5).await;
        }
        let first = pool.changes("", 2).await.unwrap();
        let rest = pool.changes(&first[1].0, 2).await.unwrap();
        assert_eq!(Vec::from_iter(first.iter().chain(&rest).map(|(_, change)| &change.target)), ["c", "b", "a"]);
        assert_eq!(Vec::from_iter(pool.expired_changes().await.unwrap().iter().map(|row| &row.key)), [&rest[0].0]);
    }
}
