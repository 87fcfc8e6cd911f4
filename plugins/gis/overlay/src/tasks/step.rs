//! What each task is told to do.

use gis_input::Span;
use gis_toolkit::input::{Layer, LayerStats, Layers, Opening, Segment};
use gis_toolkit::output::{Placement, Placing};
use gis_toolkit::plan::Region;
use gis_toolkit::store::{Catalog, Selection};
use taskbag_sdk::prelude::*;

use crate::output::AreaTable;
use crate::plan::{Pass, Planner, WorkUnit};
use crate::predict::Tiles;
use crate::side::{Both, Side};

/// The tasks of an overlay. A `Blob` with no comment holds the job's [`Layout`](crate::output::Layout).
#[derive(Serialize, Deserialize)]
pub enum Step {
    /// Opens some tiles of a large folder.
    OpenTiles(Opening),
    Open,
    /// Finds the fields of a span, or counts its features, where those are needed before it is read.
    Survey(Box<Layer>, Span),
    Settle(Box<Layers>),
    Read(Box<Layer>, Span),
    Plan(Box<Layers>),
    ReadAndPlan(Box<Layers>),
    /// Stores some chunks of a layer that is in no spatial order as fewer, larger ones.
    Merge(Side, Catalog),
    /// Goes on from `Plan`. The catalog of a layer that was merged is empty.
    PlanMerged(Box<Plan>),
    /// The blob holds the [`Planner`].
    PlanRegion(Blob, Pass, Region),
    /// Takes the place of `Plan` in a prediction.
    Predict(Box<Layers>),
    /// Generates the features of the tile with this number, and plans them.
    PredictTile(Box<Tiles>, usize),
    /// Does each unit from start to end.
    Clip(Blob, Vec<WorkUnit>),
    /// Joins a segment of the base, which is not stored, with the whole of the overlay.
    Stream(Blob, Box<Layer>, Segment, Selection),
    /// Starts a task for each slice of a heavy subject's candidates.
    SpawnSlices(Blob, WorkUnit),
    ClipSlice(Blob, WorkUnit),
    /// Collects the slices of a heavy subject, and subtracts from it what they cover.
    JoinSlices(Blob, WorkUnit),
    Rank(Blob, RankWork),
    Assemble(Box<Assembly>),
    /// For a format whose parts must be rewritten for their places in the file.
    SpawnPlacements(Blob, Placing),
    Place(Blob, Placement),
    JoinPlaced(Blob, Placing),
    /// The blob lists the result's pieces.
    PlanTotals(Blob, Region),
    /// Measures some pieces, less what their neighbours in the same group cover.
    Total(Blob, Selection, Vec<Selection>),
    /// The table has each group's count of rows, and no areas yet.
    WriteTotals(Blob, AreaTable),
}

/// What has been decided once both layers are read.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub planner: Planner,
    pub regions: Vec<Region>,
    pub stats: Both<LayerStats>,
}

/// What one rank is given under `--strategy mpi`.
#[derive(Default, Serialize, Deserialize)]
pub struct RankWork {
    pub queue: Vec<QueuedUnit>,
    /// The heavy subjects whose slices it collects: each one's position in the plan, its unit and its number of slices.
    pub heavy: Vec<(u32, WorkUnit, usize)>,
}

/// A unit with one slice, which any rank may take.
#[derive(Serialize, Deserialize)]
pub struct QueuedUnit {
    /// Its position in the plan.
    pub position: u32,
    /// Which of a heavy subject's slices this is, if it is one.
    pub slice: Option<usize>,
    pub unit: WorkUnit,
}

/// What the planner hands to the task that assembles the outputs.
#[derive(Serialize, Deserialize)]
pub struct Assembly {
    pub layout: Blob,
    pub stats: Both<LayerStats>,
    /// It is there if the base is streamed, since the layers can then be reviewed only at the end.
    pub streamed_layers: Option<Layers>,
}
