//! Finding the pool's rows that nothing will read again.

use taskbag_storage::Row;

use crate::format::IndexRow;
use crate::format::layout::{JOBS, RATE_LIMITS, REUSE_KEYS, SUBMISSION_KEYS};
use crate::pool::{ABANDONED_AFTER, MAX_CLOCK_SKEW};
use crate::{Pool, Result, Timestamp};

impl Pool {
    pub(super) async fn stale_rate_limits(&self) -> Result<Vec<(&'static str, Row)>> {
        let rows = self.rows(RATE_LIMITS);
        let mut stale = Vec::new();
        for row in rows.scan_raw("").await? {
            if rows.decode_or_skip(&row).await?.is_none_or(|free_at| self.is_abandoned(free_at)) {
                stale.push((RATE_LIMITS, row));
            }
        }
        Ok(stale)
    }

    /// The index rows that are damaged, or whose job has not existed for longer than a submission takes.
    pub(super) async fn stale_index_rows(&self) -> Result<Vec<(&'static str, Row)>> {
        let mut stale = Vec::new();
        for partition in [SUBMISSION_KEYS, REUSE_KEYS] {
            let rows = self.rows(partition);
            for row in rows.scan_raw("").await? {
                let is_stale = match rows.decode_or_skip(&row).await? {
                    Some(IndexRow { job, at }) if self.is_abandoned(at + MAX_CLOCK_SKEW) => {
                        self.store().table.get(JOBS, &job.to_string()).await?.is_none()
                    }
                    decoded => decoded.is_none(),
                };
                stale.extend(is_stale.then_some((partition, row)));
            }
        }
        Ok(stale)
    }

    pub(super) fn is_abandoned(&self, last_written: Timestamp) -> bool {
        self.env().now().since(last_written) >= ABANDONED_AFTER
    }
}
