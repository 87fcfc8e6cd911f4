//! Reading an open bag's rows while it runs. Packs commit out of order, so a follower tracks those still outstanding.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::try_join_all;
use taskbag_storage::Condition;

use crate::bag::key;
use crate::commit::Entry;
use crate::results::READ_AHEAD;
use crate::{Bag, Commit, Content, Job, PackId, Result, record};

/// With more packs outstanding than this, one scan is cheaper than asking after each.
const MOST_PACKS_POLLED: usize = 16;
const ROWS_AT_ONCE: usize = 4096;

/// One result of an item, or the error of a task that descends from it.
#[derive(Debug, Clone, PartialEq)]
pub struct ItemRow {
    /// The item's id, as JSON.
    pub item: Arc<str>,
    pub outcome: Result<Content, String>,
}

/// How to follow a bag.
#[derive(Debug, Clone, Copy, Default)]
pub struct Following {
    /// Whether to stop at a pack that has not committed, and not pass it and come back.
    pub in_order: bool,
    /// Whether to give only rows that no other taker has been given.
    pub take: bool,
}

pub struct Follower {
    bag: Bag,
    how: Following,
    /// Marks this follower's claims.
    name: u64,
    latest_batch: Option<PackId>,
    batches: usize,
    /// For each retried item, the number of the last batch that ran it.
    retried: BTreeMap<Arc<str>, usize>,
    /// The rest of this pass. What comes next is last.
    ahead: Vec<Piece>,
    /// The outstanding packs that this pass has gone by, in order.
    passed: Vec<Piece>,
    /// If known for this pass, the packs worth asking after.
    committed: Option<BTreeSet<PackId>>,
}

enum Piece {
    /// With the number of its batch.
    Pack(PackId, usize),
    /// Found not to have committed, in this pass.
    Outstanding(PackId, usize),
    Row(ItemRow),
}

impl Bag {
    pub fn follower(&self, how: Following) -> Follower {
        let name = u64::from_le_bytes(self.pool().env().random());
        let (retried, ahead, passed) = Default::default();
        Follower {
            bag: self.clone(),
            how,
            name,
            latest_batch: None,
            batches: 0,
            retried,
            ahead,
            passed,
            committed: None,
        }
    }
}

impl Follower {
    /// Starts a pass over what has not been given yet. If `job` is idle, this pass gives all of it.
    pub async fn start_pass(&mut self, job: &Job) -> Result<()> {
        let left = self.passed.drain(..).chain(self.ahead.drain(..).rev());
        let mut pieces: Vec<_> = left
            .map(|piece| if let Piece::Outstanding(pack, batch) = piece { Piece::Pack(pack, batch) } else { piece })
            .collect();
        let is_wide = !self.how.in_order && pieces.len() > MOST_PACKS_POLLED;
        let batches = self.bag.batches_after(job, self.latest_batch).await;
        let mut new_batches = BTreeSet::new();
        for (id, batch) in batches.iter().flatten() {
            (self.latest_batch, self.batches) = (Some(*id), self.batches + 1);
            self.retried.extend(batch.retried_items.iter().map(|item| (item.clone(), self.batches)));
            pieces.push(Piece::Pack(*id, self.batches));
            new_batches.insert(*id);
        }
        pieces.reverse();
        (self.ahead, self.committed) = (pieces, None);
        if is_wide && !job.is_idle() {
            let tallied = self.bag.lasting_rows().scan_raw(key::TALLY).await?;
            self.committed = Some(tallied.iter().filter_map(|row| row.key.parse().ok()).chain(new_batches).collect());
        }
        batches.map(drop)
    }

    /// The next rows of this pass in input order, or none at its end.
    pub async fn next_rows(&mut self) -> Result<Vec<ItemRow>> {
        let mut rows = Vec::new();
        while rows.len() < ROWS_AT_ONCE {
            match self.ahead.last() {
                Some(Piece::Pack(..)) if rows.is_empty() => self.open_next_packs().await?,
                Some(Piece::Outstanding(..)) if self.how.in_order => break,
                Some(Piece::Pack(..)) | None => break,
                Some(_) => match self.ahead.pop() {
                    Some(Piece::Row(row)) => rows.push(row),
                    outstanding => self.passed.extend(outstanding),
                },
            }
        }
        Ok(rows)
    }

    async fn open_next_packs(&mut self) -> Result<()> {
        // A taker claims no further ahead than it has to, so that the others get their share.
        let next = self.ahead.iter().rev().take(if self.how.take { 1 } else { READ_AHEAD });
        let next = next
            .map_while(|piece| if let Piece::Pack(id, batch) = piece { Some(self.open(*id, *batch)) } else { None });
        let opened = try_join_all(next.collect::<Vec<_>>()).await?;
        self.ahead.truncate(self.ahead.len() - opened.len());
        self.ahead.extend(opened.into_iter().flatten().rev());
        Ok(())
    }

    async fn open(&self, pack: PackId, batch: usize) -> Result<Vec<Piece>> {
        let is_worth_asking = self.committed.as_ref().is_none_or(|committed| committed.contains(&pack));
        let commit = if is_worth_asking { self.bag.find_commit(pack).await? } else { None };
        let Some(commit) = commit else { return Ok(vec![Piece::Outstanding(pack, batch)]) };
        let mut pieces = self.pieces(commit, batch);
        let is_row = |piece: &Piece| matches!(piece, Piece::Row(_));
        if self.how.take && pieces.iter().any(is_row) && !self.claim(pack).await? {
            pieces.retain(|piece| !is_row(piece));
        }
        Ok(pieces)
    }

    fn pieces(&self, commit: Commit, batch: usize) -> Vec<Piece> {
        let row = |item: &Option<Arc<str>>, outcome| {
            let is_current = |item: &&Arc<str>| self.retried.get(*item).is_none_or(|latest| *latest <= batch);
            item.as_ref().filter(is_current).map(|item| Piece::Row(ItemRow { item: item.clone(), outcome }))
        };
        let pack = |index| Piece::Pack(commit.id.child(index), batch);
        let mut pieces = Vec::new();
        for entry in commit.entries {
            match entry {
                Entry::Done { item, results, then, .. } => {
                    pieces
                        .extend(results.into_iter().filter_map(|result| row(&item, Ok(result))).chain(then.map(pack)));
                }
                Entry::Moved(index) => pieces.push(pack(index)),
                Entry::Failed { item, error, .. } => pieces.extend(row(&item, Err(error))),
            }
        }
        pieces
    }

    async fn claim(&self, pack: PackId) -> Result<bool> {
        let (rows, key) = (self.bag.work_rows(), format!("{}{pack}", key::CLAIM));
        let is_ours = rows.put_if(&key, record::encode(&self.name), Condition::Absent).await?
            || rows.get(&key).await? == Some(self.name);
        self.bag.sweep_if_removed().await?;
        Ok(is_ours)
    }
}
