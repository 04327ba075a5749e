//! The child's side: measure one case in this process.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use timetree_peers::machine;

use crate::case::Case;
use crate::tally::Tally;

#[derive(Serialize, Deserialize)]
pub struct Measurement {
    /// Wall time over the spans of one thread, so perfect scaling leaves it unchanged.
    pub nanos_per_span: f64,
    pub peak_rss_bytes: Option<u64>,
    pub tally: Tally,
}

pub fn measure(case: Case) -> Result<Measurement> {
    let workload = case
        .contender
        .workload(case.load)
        .with_context(|| format!("{} cannot do the {} load", case.contender, case.load))?;

    let mut elapsed = Duration::ZERO;
    let tally = case
        .contender
        .record(case.load, || elapsed = workload(case))?;

    Ok(Measurement {
        nanos_per_span: elapsed.as_nanos() as f64 / case.timed_spans_per_thread() as f64,
        peak_rss_bytes: machine::peak_rss_bytes(),
        tally,
    })
}
