//! The first phase: a task for each span of each input file.

use gis_toolkit::input::{Layers, Opened, Opening};
use taskbag_sdk::prelude::*;

use super::step::Step;
use crate::options::{Overlay, Strategy};
use crate::predict::Tiles;
use crate::side::Side;

/// A smaller base would be streamed by a single task.
const MIN_STREAMED_BYTES: u64 = 2 << 20;

pub fn start(options: &Overlay, task: &Task<Step>) -> Result<()> {
    let openings = Opening::all(&options.files())?;
    if openings.is_empty() {
        return open(options, &mut std::iter::empty(), task);
    }
    openings.into_iter().try_for_each(|opening| task.phase("open").spawn(Step::OpenTiles(opening)))?;
    task.phase("plan").join(Step::Open)
}

/// `opened` holds the result of each task that opened tiles.
pub fn open(options: &Overlay, opened: &mut dyn Iterator<Item = Result<Opened>>, task: &Task<Step>) -> Result<()> {
    let mut layers = Layers::open(&options.files(), options.reading_tasks(), opened)?;
    for side in Side::BOTH.into_iter().filter(|&side| options.pairs_by_boxes() && !options.op.keeps_remainder(side)) {
        layers.pass_over_distant(&options.files(), side as usize)?;
    }
    if options.can_stream_base() && layers[Side::Base as usize].source().size()? >= MIN_STREAMED_BYTES {
        layers.try_streaming(Side::Base as usize)?;
    }
    spawn(options, layers, task)
}

/// Starts the tasks that read both layers, and the one that plans from what they read.
pub fn spawn(options: &Overlay, layers: Layers, task: &Task<Step>) -> Result<()> {
    let surveys = layers.surveys(&options.files())?;
    if !surveys.is_empty() {
        for (layer, span) in surveys {
            task.phase("survey").cost(span.bytes() as f64).spawn(Step::Survey(layer.clone().into(), span))?;
        }
        return task.phase("plan").join(Step::Settle(layers.into()));
    }
    if options.strategy == Strategy::Centralized {
        return task.phase("read").spawn(Step::ReadAndPlan(layers.into()));
    }
    for (layer, span) in layers.reads()? {
        task.phase("read").cost(span.bytes() as f64).spawn(Step::Read(layer.clone().into(), span))?;
    }
    if layers.streamed().is_none() && Tiles::can_predict(options, layers.bytes()?) && task.is_prediction() {
        task.allow_stand_ins();
        return task.phase("plan").join(Step::Predict(layers.into()));
    }
    task.phase("plan").join(Step::Plan(layers.into()))
}
