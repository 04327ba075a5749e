//! A comparison as JSON, for scripts. `docs/command.md` describes the keys.

use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::{
    comparison::{Change, Comparison, Presence, RowChange},
    gate::{Finding, Gate},
};
use crate::{cli::path, text::escape};

#[derive(Serialize)]
struct Document<'a> {
    format: &'static str,
    version: u32,
    metric: String,
    old_runs: usize,
    new_runs: usize,
    noise_judged: bool,
    runs_needed: usize,
    fail_over_percent: Option<f64>,
    failed: bool,
    total: Figure,
    time_in_spans: Figure,
    rows: Vec<Row<'a>>,
    largest_self_changes: Vec<usize>,
}

#[derive(Serialize)]
struct Row<'a> {
    path: Vec<&'a str>,
    target: &'a str,
    status: &'static str,
    regression: bool,
    #[serde(flatten)]
    metric: Figure,
    #[serde(rename = "self")]
    self_time: Figure,
}

#[derive(Serialize)]
struct Figure {
    #[serde(serialize_with = "exactly")]
    old: u128,
    #[serde(serialize_with = "exactly")]
    new: u128,
    change_percent: Option<f64>,
    p_value: Option<f64>,
    significant: Option<bool>,
}

impl From<Change> for Figure {
    fn from(change: Change) -> Self {
        let Change { old, new, p_value } = change;
        let percent = || (new as f64 - old as f64) * 100.0 / old as f64;
        Self {
            old,
            new,
            change_percent: (old > 0).then(percent),
            p_value,
            significant: p_value.map(|_| !change.is_noise()),
        }
    }
}

/// As in a saved profile: a string, where a reader's floating point would round the number.
fn exactly<S: Serializer>(value: &u128, serializer: S) -> Result<S::Ok, S::Error> {
    if *value > 1 << f64::MANTISSA_DIGITS {
        serializer.collect_str(value)
    } else {
        serializer.serialize_u128(*value)
    }
}

pub(super) fn write(
    out: &mut dyn Write,
    comparison: &Comparison,
    gate: Option<&Gate>,
) -> io::Result<()> {
    let rows = comparison
        .rows
        .iter()
        .enumerate()
        .map(|(position, change)| {
            let finding = gate.map(|gate| gate.findings[position]);
            row(change, finding == Some(Finding::Regression))
        });
    let document = Document {
        format: "timetree-diff",
        version: 1,
        metric: comparison.metric.keyword(),
        old_runs: comparison.runs.old,
        new_runs: comparison.runs.new,
        noise_judged: comparison.noise_is_judged,
        runs_needed: comparison.runs_needed,
        fail_over_percent: gate.map(|gate| gate.threshold.percent()),
        failed: gate.is_some_and(Gate::fails),
        total: comparison.total.into(),
        time_in_spans: comparison.in_spans.into(),
        rows: rows.collect(),
        largest_self_changes: comparison.largest_self_changes(),
    };
    (serde_json::to_string_pretty(&document)?.lines()).try_for_each(|line| write_line(out, line))
}

fn row<'a>(change: &RowChange<'a>, regression: bool) -> Row<'a> {
    Row {
        path: path::names(change.place.row),
        target: change.place.row.target(),
        status: match change.presence() {
            Presence::Both => "both",
            Presence::Added => "added",
            Presence::Removed => "removed",
        },
        regression,
        metric: change.metric.into(),
        self_time: change.self_time.into(),
    }
}

/// JSON lets a string hold some characters raw that a terminal would obey.
fn write_line(out: &mut dyn Write, line: &str) -> io::Result<()> {
    for character in line.chars() {
        let mut buffer = [0; 4];
        let text: &str = character.encode_utf8(&mut buffer);
        if escape(text) == text {
            out.write_all(text.as_bytes())?;
        } else {
            write!(out, "\\u{:04x}", u32::from(character))?;
        }
    }
    writeln!(out)
}
