//! Decides which blocks of a layer may hold the nearest features of some subjects.

use std::collections::hash_map::{Entry, HashMap};
use std::ops::{ControlFlow, Range};

use crs::Crs;
use geometry::BoxTree;
use reproject::Reach;
use taskbag_clipper::Bounds;
use taskbag_sdk::prelude::*;

use crate::plan::weight;
use crate::store::StoredBlock;

/// The most that a task loads of the other layer at once, counted in vertices.
const MAX_BATCH_WEIGHT: u64 = 1_500_000;
/// A distance is rounded up to a power of this, so that few reaches have to be computed.
const REACH_RATIO: f64 = 1.25;

/// Some neighbouring subjects.
pub struct Cluster {
    /// Their indices.
    pub subjects: Range<usize>,
    pub bounds: Bounds,
    /// The greatest distance at which one of them still has to look.
    pub metres: f64,
}

/// Hands out each block at most once, nearest first, until none is left that could matter.
pub struct Search<'a> {
    crs: &'a Crs,
    /// The box around both layers.
    extent: Bounds,
    blocks: Vec<StoredBlock>,
    is_taken: Vec<bool>,
    reaches: HashMap<i32, Reach>,
    is_first: bool,
}

impl<'a> Search<'a> {
    pub fn new(crs: &'a Crs, extent: Bounds, blocks: Vec<StoredBlock>) -> Self {
        Self { crs, extent, is_taken: vec![false; blocks.len()], blocks, reaches: HashMap::new(), is_first: true }
    }

    /// The next blocks, and the clusters that they may matter to. There are no blocks when the search is over.
    pub fn next_batch<'c>(&mut self, clusters: &'c [Cluster]) -> Result<(Vec<StoredBlock>, Vec<&'c Cluster>)> {
        let windows = clusters.iter().map(|cluster| self.window(cluster)).collect::<Result<Vec<_>>>()?;
        // The blocks among the subjects come first, because what is found there shrinks the windows.
        let mut wanted = Vec::new();
        if std::mem::take(&mut self.is_first) {
            wanted = self.untaken_in(clusters.iter().map(|cluster| cluster.bounds).collect());
        }
        if wanted.is_empty() {
            wanted = self.untaken_in(windows.clone());
        }
        let middle = clusters.iter().map(|cluster| cluster.bounds).fold(Bounds::EMPTY, Bounds::union).center();
        wanted.sort_by_cached_key(|&index| {
            let centre = self.blocks[index].block.bounds().center();
            (centre[0] - middle[0]).hypot(centre[1] - middle[1]).to_bits()
        });
        let (mut batch, mut load) = (Vec::new(), 0);
        for index in wanted {
            if load >= MAX_BATCH_WEIGHT {
                break;
            }
            load += weight(&self.blocks[index]);
            self.is_taken[index] = true;
            batch.push(self.blocks[index]);
        }
        let tree = BoxTree::new(batch.iter().map(|stored| stored.block.bounds()).collect());
        let concerned = clusters.iter().zip(windows).filter(|(_, window)| meets(&tree, *window));
        Ok((batch, concerned.map(|(cluster, _)| cluster).collect()))
    }

    /// A box that holds everything within the cluster's distance.
    fn window(&mut self, cluster: &Cluster) -> Result<Bounds> {
        if cluster.metres.is_infinite() {
            return Ok(self.extent);
        }
        let power = cluster.metres.max(1.0).log(REACH_RATIO).floor() as i32 + 1;
        let reach = match self.reaches.entry(power) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Reach::new(self.crs, REACH_RATIO.powi(power), self.extent)?),
        };
        Ok(reach.around(cluster.bounds))
    }

    fn untaken_in(&self, windows: Vec<Bounds>) -> Vec<usize> {
        let windows = BoxTree::new(windows);
        let is_wanted = |&index: &usize| !self.is_taken[index] && meets(&windows, self.blocks[index].block.bounds());
        (0..self.blocks.len()).filter(is_wanted).collect()
    }
}

/// Whether any box of `tree` meets `window`.
pub fn meets(tree: &BoxTree, window: Bounds) -> bool {
    tree.search(window, |_| ControlFlow::Break(())).is_break()
}
