//! `--fail-over`: which changes count as regressions.

use std::{fmt, str::FromStr};

use super::comparison::{Change, Comparison, RowChange};
use crate::text::units::decimal_times;

/// A row is judged if it holds one part in this many of the time.
const JUDGED_FROM_ONE_IN: u128 = 100;
const PARTS_PER_PERCENT: u128 = 10_000;

/// The growth from which a row fails, in millionths, so that a change of just that much is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Threshold(u128);

impl Threshold {
    pub(super) fn percent(self) -> f64 {
        self.0 as f64 / PARTS_PER_PERCENT as f64
    }

    fn is_reached_by(self, change: Change) -> bool {
        let growth = change.size().saturating_mul(100 * PARTS_PER_PERCENT);
        change.new > change.old && growth >= change.old.saturating_mul(self.0)
    }
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A bare 0.1 could mean a tenth, or a tenth of a percent.
        (text.trim().strip_suffix('%'))
            .and_then(|number| decimal_times(number.trim_end(), PARTS_PER_PERCENT))
            .map(Self)
            .ok_or("expected a number and a percent sign, such as 10%")
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.percent())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    Fine,
    /// The medians reach the threshold, but noise could explain it.
    Doubtful,
    Regression,
}

#[derive(Debug)]
pub(super) struct Gate {
    pub(super) threshold: Threshold,
    /// One for each row of the comparison.
    pub(super) findings: Vec<Finding>,
    /// Whether the time in spans reached the threshold, as it can through many small rows.
    pub(super) whole_grew: bool,
}

impl Gate {
    pub(super) fn judge(comparison: &Comparison, threshold: Threshold) -> Self {
        let whole = comparison.in_spans;
        let findings = (comparison.rows.iter()).map(|row| judge_row(row, comparison, threshold));
        Self {
            threshold,
            findings: findings.collect(),
            whole_grew: threshold.is_reached_by(whole) && !whole.is_noise(),
        }
    }

    /// The positions of the rows with this finding.
    pub(super) fn rows(&self, finding: Finding) -> impl Iterator<Item = usize> {
        (0..self.findings.len()).filter(move |&position| self.findings[position] == finding)
    }

    pub(super) fn fails(&self) -> bool {
        self.findings.contains(&Finding::Regression)
    }
}

/// Whether most old runs have the row, so that its old median means something.
pub(super) fn has_baseline(row: &RowChange, comparison: &Comparison) -> bool {
    row.runs.old * 2 > comparison.runs.old
}

fn judge_row(row: &RowChange, comparison: &Comparison, threshold: Threshold) -> Finding {
    let Comparison {
        total, in_spans, ..
    } = *comparison;
    let matters = holds_enough(row.held.old, total.old, in_spans.old)
        || holds_enough(row.held.new, total.new, in_spans.new);
    // A new row may be just a new name, or a new span around old work. Only the whole can tell.
    let change = if has_baseline(row, comparison) {
        row.metric
    } else {
        in_spans
    };
    if !matters || row.metric.new <= row.metric.old || !threshold.is_reached_by(change) {
        Finding::Fine
    } else if row.metric.is_noise() || change.is_noise() {
        Finding::Doubtful
    } else {
        Finding::Regression
    }
}

/// Against Total alone, no row of a mostly idle server would be judged; against the time in spans
/// alone, a serial phase would hide behind a parallel one.
fn holds_enough(held: u128, total: u128, in_spans: u128) -> bool {
    let is_share_of = |whole: u128| whole > 0 && held.saturating_mul(JUDGED_FROM_ONE_IN) >= whole;
    is_share_of(total) || is_share_of(in_spans)
}
