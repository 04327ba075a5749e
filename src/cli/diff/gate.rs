//! `--fail-over` and `--strict`: which changes count as regressions, and what is in doubt.

use std::{fmt, str::FromStr};

use super::{
    comparison::{Comparison, Presence, RowChange},
    waits::WaitChange,
};
use crate::{
    cli::{
        change::{Change, percentage},
        doubt::{Doubt, Kind, Reason},
        measure::Measure,
        metric::{Metric, Unit},
    },
    text::units::{count, decimal_times},
};

/// A row is judged if it holds one part in this many of the time.
const JUDGED_FROM_ONE_IN: u128 = 100;
/// A caller feels a change of one part in this many of its request.
const FELT_FROM_ONE_IN: u128 = 100;
/// Calls that fell by less than one part in this many hide little.
const FEWER_FROM_ONE_IN: u128 = 20;
const PARTS_PER_PERCENT: u128 = 10_000;

/// The growth from which a row fails, in millionths, so that a change of just that much is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Threshold(u128);

impl Threshold {
    /// For doubts, where no threshold was given.
    const USUAL: Self = Self(10 * PARTS_PER_PERCENT);

    pub(super) fn percent(self) -> f64 {
        self.0 as f64 / PARTS_PER_PERCENT as f64
    }

    pub(super) fn is_reached_by(self, change: Change) -> bool {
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
    /// Whether [`Comparison::whole`] reached the threshold, as it can through many small rows.
    pub(super) whole_grew: bool,
}

impl Gate {
    pub(super) fn judge(comparison: &Comparison, threshold: Threshold) -> Self {
        let (_, whole) = comparison.whole();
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

/// All that decides the exit code.
#[derive(Debug)]
pub(super) struct Judgement {
    pub(super) gate: Option<Gate>,
    pub(super) doubts: Vec<Doubt>,
    pub(super) is_strict: bool,
}

impl Judgement {
    /// `doubts` are those about the runs as a whole.
    pub(super) fn new(
        comparison: &Comparison,
        threshold: Option<Threshold>,
        mut doubts: Vec<Doubt>,
        is_strict: bool,
    ) -> Self {
        doubts.extend(fewer_calls(
            comparison,
            threshold.unwrap_or(Threshold::USUAL),
        ));
        Self {
            gate: threshold.map(|threshold| Gate::judge(comparison, threshold)),
            doubts,
            is_strict,
        }
    }

    pub(super) fn fails(&self) -> bool {
        self.gate.as_ref().is_some_and(Gate::fails) || self.is_strict && !self.doubts.is_empty()
    }
}

/// A benchmark that runs for a fixed time has the same sums however slow it gets.
fn fewer_calls(comparison: &Comparison, threshold: Threshold) -> Option<Doubt> {
    let metric = comparison.named.unwrap_or(Metric::TIME);
    let remedy = match (metric.unit(), metric.whole()) {
        (Unit::Nanoseconds, _) if metric.accrues() => "compare with --metric mean",
        (_, Some(own)) if own != metric => "compare runs that do the same work",
        _ => return None,
    };
    let reason = |row: &RowChange| {
        if row.choice.measure != Measure::Named(metric) {
            return None;
        }
        let (calls, sum) = (row.calls, row.metric);
        let each = Change::between(
            sum.old.checked_div(calls.old)?,
            sum.new.checked_div(calls.new)?,
        );
        let fell = calls.new < calls.old && calls.size() * FEWER_FROM_ONE_IN >= calls.old;
        let is_hidden = matters(row, comparison) && !threshold.is_reached_by(sum);
        (fell && calls.stands_out() && is_hidden && threshold.is_reached_by(each)).then(|| {
            let [old, new] = [each.old, each.new].map(|value| metric.show(value));
            let why = format!(
                "{} calls to {}, and each from {old} to {new} ({})",
                count(calls.old),
                count(calls.new),
                percentage(each),
            );
            Reason::new(row.place.row, why)
        })
    };
    let message = format!(
        "fewer calls hide that {metric} per call grew, as in a run of fixed length; {remedy}"
    );
    let reasons = comparison.rows.iter().filter_map(reason).collect();
    Doubt::about_rows(Kind::FewerCalls, message, reasons)
}

/// Whether most old runs have the row, so that its old median means something.
pub(super) fn has_baseline(row: &RowChange, comparison: &Comparison) -> bool {
    row.runs.old * 2 > comparison.runs.old
}

fn judge_row(row: &RowChange, comparison: &Comparison, threshold: Threshold) -> Finding {
    // A new row may be just a new name, or a new span around old work. Only the whole can tell.
    let change = if has_baseline(row, comparison) {
        row.metric
    } else {
        comparison.whole_for(row).1
    };
    // The same work in fewer calls makes each of them longer.
    let costs_more = row.cost.is_none_or(|cost| threshold.is_reached_by(cost));
    if !matters(row, comparison)
        || !costs_more
        || !is_felt(row, comparison)
        || row.choice.measure == Measure::Unjudged
        || row.metric.new <= row.metric.old
        || !threshold.is_reached_by(change)
    {
        Finding::Fine
    } else if row.metric.is_noise() || row.is_within_spread || change.is_noise() {
        Finding::Doubtful
    } else {
        Finding::Regression
    }
}

/// Whether the change in a part of a request is enough for that request's caller to notice.
pub(super) fn is_felt(row: &RowChange, comparison: &Comparison) -> bool {
    let request = comparison
        .request_of(row)
        .filter(|_| !row.choice.is_request());
    let per_request = row.cost.unwrap_or(row.metric).size();
    request.is_none_or(|it| per_request.saturating_mul(FELT_FROM_ONE_IN) >= it.metric.old)
}

pub(super) fn matters(row: &RowChange, comparison: &Comparison) -> bool {
    let Comparison {
        total, in_spans, ..
    } = *comparison;
    let old_total = if comparison.is_scaled {
        total.new
    } else {
        total.old
    };
    // A row that idles holds only its Time.
    let (old, new) = match (row.choice.measure, row.cost) {
        (Measure::TimePerPoll, Some(time)) => (time.old, time.new),
        _ => (row.held.old, row.held.new),
    };
    comparison.named.and_then(Metric::whole).is_some()
        || holds_enough(old, old_total, in_spans.old)
        || holds_enough(new, total.new, in_spans.new)
}

/// The changes in the row's waits that are worth telling. They decide no exit code.
pub(super) fn notable_waits<'a>(
    row: &'a RowChange,
    comparison: &Comparison,
) -> impl Iterator<Item = &'a WaitChange> + use<'a> {
    // Whatever idles waits for longer by living longer.
    let idles = row.choice.measure.is_for_idle_rows() || row.choice.omits_streams;
    let is_told = row.presence() == Presence::Both
        && !idles
        && !row.is_within_spread
        && matters(row, comparison);
    (row.waits.iter()).filter(move |wait| is_told && wait.is_notable)
}

/// Against Total alone, no row of a mostly idle server would be judged; against the time in spans
/// alone, a serial phase would hide behind a parallel one.
fn holds_enough(held: u128, total: u128, in_spans: u128) -> bool {
    let is_share_of = |whole: u128| whole > 0 && held.saturating_mul(JUDGED_FROM_ONE_IN) >= whole;
    is_share_of(total) || is_share_of(in_spans)
}
