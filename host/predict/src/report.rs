//! The result of a prediction, as `predict --json` and the HTTP API show it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::StoreTimings;

/// A job's predicted time and cost, and the measurements behind them.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Forecast)]
pub struct PredictionReport {
    pub predictions: Vec<Prediction>,
    /// The fewest slots that come within 1% of the shortest time.
    pub fastest_workers: usize,
    /// The most slots that are at least 75% efficient.
    pub efficient_workers: usize,
    /// The fewest slots whose high estimate meets the deadline, if a deadline was given and can be met.
    #[schema(required)]
    pub deadline_workers: Option<usize>,
    /// In the order in which they start.
    pub phases: Vec<PhaseEstimate>,
    pub store: StoreTimings,
    /// How long sampling took.
    pub sample_seconds: f64,
    /// If false, the sample missed some tasks and the job will take longer. The notes say which.
    pub is_complete: bool,
    pub notes: Vec<String>,
}

/// The time and cost on one number of slots.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Prediction {
    /// The number of slots.
    pub workers: usize,
    pub seconds: f64,
    /// Nine runs in ten take from this to `high_seconds`.
    pub low_seconds: f64,
    pub high_seconds: f64,
    /// The speed-up over one slot, divided by the number of slots.
    pub efficiency: f64,
    pub slot_seconds: f64,
    pub storage_dollars: f64,
    /// The total cost of slots and storage.
    pub dollars: f64,
}

/// The estimated totals of one phase.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = PhaseForecast)]
pub struct PhaseEstimate {
    #[schema(value_type = String)]
    pub name: Arc<str>,
    pub tasks: u64,
    /// How many of the tasks the sample ran.
    pub sampled: u64,
    pub cpu_seconds: f64,
    pub waiting_seconds: f64,
    /// Messages between ranks.
    pub messages: u64,
}
