//! latency_trace, with its default histograms.

use anyhow::Result;
use latency_trace::{LatencyTrace, LatencyTraceCfg, group_by_given_fields};

use super::install;
use crate::load::{LABEL_FIELD, Load};
use crate::tally::Tally;

pub fn record(load: Load, run: impl FnOnce()) -> Result<Tally> {
    let mut config = LatencyTraceCfg::default();
    if load == Load::Labelled {
        config = config.with_span_grouper(group_by_given_fields(&[LABEL_FIELD]));
    }
    let trace = LatencyTrace::new(config);
    install(trace.clone())?;
    let timings = trace.measure_latencies(run);
    Ok(Tally::Calls(timings.values().map(|row| row.len()).sum()))
}
