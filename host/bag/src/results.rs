//! Reading the results of complete packs, in spawn order.

use std::ops::Range;

use futures::future::try_join_all;

use crate::commit::Entry;
use crate::pack::Awaited;
use crate::{Bag, Content, Error, PackId, Result};

/// How many commits are fetched together.
pub(crate) const READ_AHEAD: usize = 8;

/// The results of a join's children.
pub struct Results {
    bag: Bag,
    /// What comes next is last.
    ahead: Vec<Piece>,
    skip: u64,
}

enum Piece {
    Pack(PackId),
    Result(Content),
    Failure(String),
}

fn packs(owner: PackId, indices: Range<u32>) -> impl DoubleEndedIterator<Item = Piece> {
    indices.map(move |index| Piece::Pack(owner.child(index)))
}

impl Bag {
    pub(crate) fn results_of(&self, awaited: &Awaited) -> Results {
        let ahead = packs(awaited.owner, awaited.packs.clone()).rev().collect();
        Results { bag: self.clone(), ahead, skip: awaited.skip }
    }

    pub(crate) async fn last_result(&self, pack: PackId) -> Result<Option<Content>> {
        let mut behind = vec![Piece::Pack(pack)];
        while let Some(piece) = behind.pop() {
            match piece {
                Piece::Pack(pack) => behind.extend(self.pieces(pack).await?),
                Piece::Result(result) => return Ok(Some(result)),
                Piece::Failure(_) => {}
            }
        }
        Ok(None)
    }

    async fn pieces(&self, pack: PackId) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        for entry in self.commit_of(pack).await?.entries {
            match entry {
                Entry::Done { results, then, .. } => {
                    pieces.extend(results.into_iter().map(Piece::Result).chain(packs(pack, then)));
                }
                Entry::Moved(index) => pieces.push(Piece::Pack(pack.child(index))),
                Entry::Failed { error, .. } => pieces.push(Piece::Failure(error)),
            }
        }
        Ok(pieces)
    }
}

impl Results {
    /// Fails on reaching a child that failed, as one may in an open bag.
    pub async fn next(&mut self) -> Result<Option<Content>> {
        loop {
            if let Some(Piece::Pack(_)) = self.ahead.last() {
                self.open_next_packs().await?;
                continue;
            }
            match self.ahead.pop() {
                Some(Piece::Result(_)) if self.skip > 0 => self.skip -= 1,
                Some(Piece::Result(result)) => return Ok(Some(result)),
                Some(Piece::Failure(error)) => return Err(Error::Invalid(error)),
                Some(Piece::Pack(_)) | None => return Ok(None),
            }
        }
    }

    async fn open_next_packs(&mut self) -> Result<()> {
        let next = self.ahead.iter().rev().take(READ_AHEAD);
        let next =
            next.map_while(|piece| if let Piece::Pack(pack) = piece { Some(self.bag.pieces(*pack)) } else { None });
        let opened = try_join_all(next.collect::<Vec<_>>()).await?;
        self.ahead.truncate(self.ahead.len() - opened.len());
        self.ahead.extend(opened.into_iter().flatten().rev());
        Ok(())
    }
}
