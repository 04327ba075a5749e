//! The loads, written with each kind of instrumentation.

pub mod coarse_prof;
pub mod hotpath;
mod polling;
mod scopes;
pub mod tracing;

use std::time::Duration;

use crate::case::Case;

/// Runs a case's load, and gives the duration of its timed part.
pub type Workload = fn(Case) -> Duration;
