//! tracing-span-tree, merging siblings as the other trees do.

use anyhow::Result;

use super::install;
use crate::tally::Tally;

pub fn record(run: impl FnOnce()) -> Result<Tally> {
    install(tracing_span_tree::span_tree().aggregate(true))?;
    run();
    Ok(Tally::SpanTreeOnStderr)
}

/// Sums lines of the form `DURATION COUNT NAME`, where a count of one is left out.
pub fn calls_in(report: &str) -> u64 {
    report
        .lines()
        .filter_map(|line| line.split_whitespace().nth(1))
        .map(|count_or_name| count_or_name.parse().unwrap_or(1))
        .sum()
}
