//! Proof that a contender recorded the load: one that skips spans would look cheap.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::contenders::span_tree;

/// What a contender says it recorded, in the most exact terms that it offers.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tally {
    /// The contender is not meant to record.
    Nothing,
    Calls(u64),
    /// A batching exporter drops spans while its queue is full.
    MostCalls(u64),
    Entries(u64),
    /// Rows, summed over a report from each thread.
    Rows(u64),
    /// tracing-span-tree can only print to stderr, which the parent process holds.
    SpanTreeOnStderr,
}

impl Tally {
    pub fn check(self, case: Case, stderr: &str) -> Result<()> {
        let (spans, roots) = (case.load_spans(), case.root_spans());
        let (unit, found, expected) = match self {
            Self::Nothing => return Ok(()),
            Self::MostCalls(calls) if 2 * calls > spans => return Ok(()),
            Self::Calls(calls) | Self::MostCalls(calls) => ("calls", calls, spans + roots),
            Self::SpanTreeOnStderr => ("calls", span_tree::calls_in(stderr), spans + roots),
            Self::Entries(entries) => {
                let expected = spans * case.load.entries_per_span() + roots;
                ("entries", entries, expected)
            }
            Self::Rows(rows) => ("rows", rows, (case.load.distinct_names() + 1) * roots),
        };
        ensure!(found == expected, "recorded {found} {unit} of {expected}");
        Ok(())
    }
}
