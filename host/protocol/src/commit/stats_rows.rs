//! The rows that hold each commit's stats, log and outputs, which can be read without reading the commits.

use taskbag_storage::Condition;

use super::record::Commit;
use super::stats::{LogLine, PackStats};
use crate::format::layout::key;
use crate::{JobHandle, PackId, Result, record};

impl JobHandle {
    /// Copies a commit's log, outputs, reuse keys and stats to rows of their own.
    pub(crate) async fn write_commit_rows(&self, commit: &Commit, stats: &PackStats) -> Result<()> {
        let rows = self.permanent_rows();
        let pack = commit.id;
        if !commit.log.is_empty() {
            rows.put_if(&format!("{}{pack}", key::LOG), record::encode(&commit.log), Condition::Absent).await?;
        }
        // Outputs have their own rows, so that finishing the job need not read every pack's stats.
        if !commit.outputs.is_empty() {
            self.work_rows().put(&format!("{}{pack}", key::outputs(stats.round)), &commit.outputs).await?;
        }
        if !commit.reuse_keys.is_empty() {
            self.work_rows().put(&format!("{}{pack}", key::REUSE), &commit.reuse_keys).await?;
        }
        rows.put_if(&format!("{}{pack}", key::PACK_STATS), record::encode(stats), Condition::Absent).await.map(drop)
    }

    /// The stats of each pack that has committed, earliest first.
    pub async fn pack_stats(&self) -> Result<Vec<(PackId, PackStats)>> {
        let mut pack_stats = Vec::new();
        for (key, stats) in self.permanent_rows().scan_skipping_damage::<PackStats>(key::PACK_STATS).await? {
            let pack = key.parse()?;
            // If the row is damaged, the commit has a copy until the job is cleaned up.
            let stats = match stats {
                None => self.find_commit(pack).await?.and_then(|commit| commit.tally),
                readable => readable,
            };
            pack_stats.extend(stats.map(|stats| (pack, stats)));
        }
        pack_stats.sort_by_key(|(_, stats)| stats.started);
        Ok(pack_stats)
    }

    /// The log of each pack that has one and is not among those `known`.
    pub async fn logs(&self, known: impl Fn(PackId) -> bool) -> Result<Vec<(PackId, Vec<LogLine>)>> {
        let rows = self.permanent_rows();
        let mut logs = Vec::new();
        for row in rows.scan_raw(key::LOG).await? {
            let pack = row.key[key::LOG.len()..].parse()?;
            if !known(pack) {
                logs.push((pack, rows.decode_or_skip(&row).await?.unwrap_or_default()));
            }
        }
        Ok(logs)
    }
}
