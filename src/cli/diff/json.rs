//! A comparison as JSON, for scripts. `docs/command.md` describes the keys.

use std::io::{self, Write};

use serde::Serialize;

use super::{
    comparison::{Comparison, Presence, RowChange},
    gate::{self, Finding, Judgement},
    lead::Lead,
    waits::WaitChange,
};
use crate::cli::{
    change::Change,
    json::{self, Doubts, Exact},
    path,
};

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    summary: String,
    metric: String,
    /// For saves of one recording, the line that says what the sides are.
    stretches: Option<String>,
    old_runs: usize,
    new_runs: usize,
    noise_judged: bool,
    /// The fewest runs a side for the rank test.
    runs_needed: usize,
    fail_over_percent: Option<f64>,
    failed: bool,
    #[serde(flatten)]
    doubts: Doubts<'a>,
    total: Figure,
    time_in_spans: Figure,
    rows: Vec<Row<'a>>,
    /// Up to five indices into `rows`, the largest change first.
    largest_self_changes: Vec<usize>,
}

#[derive(Serialize)]
struct Row<'a> {
    path: Vec<&'a str>,
    target: &'a str,
    status: &'static str,
    /// Whether it fails `--fail-over`.
    regression: bool,
    #[serde(rename = "metric")]
    measure: String,
    /// Whether the spread of its calls explains the change.
    within_spread: bool,
    #[serde(flatten)]
    metric: Figure,
    #[serde(rename = "self")]
    self_time: Figure,
    calls: Figure,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waits: Vec<Wait>,
}

#[derive(Serialize)]
struct Wait {
    cause: &'static str,
    by: Option<String>,
    /// Whether the text tells of it.
    listed: bool,
    #[serde(flatten)]
    per_call: Figure,
}

#[derive(Serialize)]
struct Figure {
    old: Exact,
    new: Exact,
    /// `None` if `old` is 0.
    change_percent: Option<f64>,
    /// Corrected for the number of rows, if it is a row's.
    p_value: Option<f64>,
    significant: Option<bool>,
}

impl From<Change> for Figure {
    fn from(change: Change) -> Self {
        let Change { old, new, p_value } = change;
        Self {
            old: Exact(old),
            new: Exact(new),
            change_percent: change.percent(),
            p_value,
            significant: p_value.map(|_| !change.is_noise()),
        }
    }
}

pub(super) fn write(
    out: &mut dyn Write,
    comparison: &Comparison,
    judgement: &Judgement,
    lead: &Lead,
) -> io::Result<()> {
    let gate = judgement.gate.as_ref();
    let rows = comparison
        .rows
        .iter()
        .enumerate()
        .map(|(position, change)| {
            let finding = gate.map(|gate| gate.findings[position]);
            row(change, comparison, finding == Some(Finding::Regression))
        });
    let document = Document {
        format: "timetree-diff",
        version: 1,
        summary: lead.sentence.to_string(),
        metric: comparison.measures.keyword(),
        stretches: comparison.caption.as_ref().map(ToString::to_string),
        old_runs: comparison.runs.old,
        new_runs: comparison.runs.new,
        noise_judged: comparison.noise_is_judged,
        runs_needed: comparison.runs_needed,
        fail_over_percent: gate.map(|gate| gate.threshold.percent()),
        failed: judgement.fails(),
        doubts: Doubts::new(&judgement.doubts, judgement.is_strict),
        total: comparison.total.into(),
        time_in_spans: comparison.in_spans.into(),
        rows: rows.collect(),
        largest_self_changes: comparison.largest_self_changes(),
    };
    json::write(out, &document)
}

fn row<'a>(change: &RowChange<'a>, comparison: &Comparison, regression: bool) -> Row<'a> {
    let listed: Vec<&WaitChange> = gate::notable_waits(change, comparison).collect();
    let wait = |wait: &WaitChange| Wait {
        cause: wait.culprit.cause.word(),
        by: wait.culprit.name(),
        listed: listed.iter().any(|it| it.culprit == wait.culprit),
        per_call: wait.change.into(),
    };
    Row {
        path: path::names(change.place.row),
        target: change.place.row.target(),
        status: match change.presence() {
            Presence::Both => "both",
            Presence::Added => "added",
            Presence::Removed => "removed",
        },
        regression,
        within_spread: change.is_within_spread,
        measure: change.choice.measure.keyword(),
        metric: change.metric.into(),
        self_time: change.self_time.into(),
        calls: change.calls.into(),
        waits: change.waits.iter().map(wait).collect(),
    }
}
