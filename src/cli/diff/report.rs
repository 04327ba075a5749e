//! The words and figures of a comparison, as both the terminal and Markdown show them.

use std::cmp::Reverse;

use super::{
    comparison::{Change, Comparison, Presence, RowChange},
    gate::{self, Finding, Gate},
    stats::ALPHA,
};
use crate::{
    cli::{metric::Metric, path},
    report::{Mark, Note, View},
    text::units::{self, count, counted},
};

const LISTED_FINDINGS: usize = 20;
/// Where noise is not judged, a change under one part in this many earns no colour.
const SLIGHT_UNDER_ONE_IN: u128 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Trend {
    Steady,
    Better,
    Worse,
}

/// A line of a table.
#[derive(Debug)]
pub(super) struct Entry {
    pub(super) depth: usize,
    /// The user's text, not yet escaped.
    pub(super) name: String,
    pub(super) mark: Option<Mark>,
    pub(super) old: String,
    pub(super) new: String,
    pub(super) difference: String,
    /// A percentage, `~`, `added` or `removed`.
    pub(super) change: String,
    pub(super) trend: Trend,
    pub(super) fails: bool,
}

impl Entry {
    /// What follows the name: the mark after a space, and `fails` if the row does.
    pub(super) fn marks(&self, fails: &str) -> String {
        let mark = self.mark.map(|mark| format!(" {}", mark.symbol()));
        mark.unwrap_or_default() + if self.fails { fails } else { "" }
    }
}

/// What `--fail-over` has to say.
#[derive(Debug)]
pub(super) struct Verdict {
    pub(super) sentence: String,
    /// Paths, not yet escaped, and what happened to each.
    pub(super) rows: Vec<(String, String)>,
}

#[derive(Debug)]
pub(super) struct Report {
    pub(super) title: String,
    pub(super) tree: Vec<Entry>,
    pub(super) totals: [Entry; 2],
    pub(super) self_changes: Vec<Entry>,
    pub(super) notes: Vec<String>,
    pub(super) verdicts: Vec<Verdict>,
}

impl Report {
    pub(super) const SELF_TITLE: &str = "Largest changes in Self";

    pub(super) fn new(comparison: &Comparison, gate: Option<&Gate>, most_rows: usize) -> Self {
        let rows = &comparison.rows;
        let fails = |row: usize| gate.is_some_and(|g| g.findings[row] == Finding::Regression);
        let tree_entry = |position: usize| {
            let row = &rows[position];
            let name = row.place.row.display_name().to_owned();
            Entry {
                depth: row.place.row.depth(),
                mark: row.place.row.is_recursive().then_some(Mark::Recursive),
                fails: fails(position),
                ..entry(name, comparison.metric, row.metric, row.presence())
            }
        };
        let self_entry = |position: usize| {
            let row = &rows[position];
            let path = path::of(row.place.row);
            entry(path, Metric::SELF_TIME, row.self_time, row.presence())
        };
        let total = |name: &str, change| entry(name.into(), Metric::TIME, change, Presence::Both);

        let tree: Vec<Entry> = (shown(rows, most_rows, fails).map(tree_entry)).collect();
        Self {
            title: title(comparison),
            totals: [
                total("Time in spans", comparison.in_spans),
                total("Total", comparison.total),
            ],
            self_changes: (comparison.largest_self_changes().into_iter())
                .map(self_entry)
                .collect(),
            notes: notes(comparison, &tree),
            verdicts: gate.map_or_else(Vec::new, |gate| verdicts(comparison, gate)),
            tree,
        }
    }
}

fn title(comparison: &Comparison) -> String {
    match (comparison.metric, comparison.runs.old, comparison.runs.new) {
        (metric, 1, 1) => format!("Change in {metric}"),
        (metric, old, new) => {
            format!("Change in {metric}: medians of {old} old and {new} new runs")
        }
    }
}

pub(super) fn entry(name: String, metric: Metric, change: Change, presence: Presence) -> Entry {
    let figure = |value, absent_if| match presence == absent_if {
        true => "-".to_owned(),
        false => metric.show(value),
    };
    let (trend, difference) = match (change.stands_out(), change.new > change.old) {
        (false, _) => (Trend::Steady, String::new()),
        (true, true) => (Trend::Worse, format!("+{}", metric.show(change.size()))),
        (true, false) => (Trend::Better, format!("-{}", metric.show(change.size()))),
    };
    let is_slight = change.p_value.is_none() && change.size() < change.old / SLIGHT_UNDER_ONE_IN;
    Entry {
        depth: 0,
        name,
        mark: None,
        old: figure(change.old, Presence::Added),
        new: figure(change.new, Presence::Removed),
        difference,
        change: match presence {
            Presence::Added => "added".to_owned(),
            Presence::Removed => "removed".to_owned(),
            Presence::Both if change.is_noise() => "~".to_owned(),
            Presence::Both => percentage(change),
        },
        trend: if is_slight { Trend::Steady } else { trend },
        fails: false,
    }
}

fn percentage(change: Change) -> String {
    let share = units::percent(change.size(), change.old);
    match change {
        Change { old, new, .. } if old == new => "0.0%".to_owned(),
        Change { old: 0, .. } => "from 0".to_owned(),
        Change { old, new, .. } if new < old => format!("-{share}"),
        _ if share.starts_with('>') => share,
        _ => format!("+{share}"),
    }
}

/// The positions of the rows to show, with their ancestors: every regression, then as many as fit
/// of those that hold the most time, where a change that is known to be real goes first.
fn shown(
    rows: &[RowChange],
    most: usize,
    fails: impl Fn(usize) -> bool,
) -> impl Iterator<Item = usize> {
    let mut ranking: Vec<usize> = (0..rows.len()).collect();
    ranking.sort_by_key(|&position| {
        let RowChange { metric, held, .. } = &rows[position];
        let is_real = metric.p_value.is_some() && metric.stands_out();
        Reverse((fails(position), is_real, held.old.max(held.new)))
    });
    let (mut is_shown, mut taken) = (vec![false; rows.len()], 0);
    for position in ranking {
        let upwards = std::iter::successors(Some(position), |&row| rows[row].place.parent);
        let missing: Vec<usize> = upwards.take_while(|&row| !is_shown[row]).collect();
        if taken + missing.len() <= most || fails(position) {
            taken += missing.len();
            missing.into_iter().for_each(|row| is_shown[row] = true);
        }
    }
    (0..rows.len()).filter(move |&position| is_shown[position])
}

fn notes(comparison: &Comparison, tree: &[Entry]) -> Vec<String> {
    let rows = &comparison.rows;
    let all_rows = counted(rows.len() as u64, "row", "rows");
    let mut notes = vec![if comparison.noise_is_judged {
        format!("~ within noise: by a rank test at p = {ALPHA}, corrected for {all_rows}")
    } else {
        format!(
            "Too few runs to judge noise: for {all_rows}, give a directory of at least {} runs a side",
            comparison.runs_needed
        )
    }];
    if let Some(mark) = tree.iter().find_map(|entry| entry.mark) {
        notes.push(Note::on_mark(mark, View::Tree).text());
    }
    let in_some = |runs, all| 0 < runs && runs < all;
    let is_fitful = |row: &&RowChange| {
        in_some(row.runs.old, comparison.runs.old) || in_some(row.runs.new, comparison.runs.new)
    };
    if let fitful @ 1.. = rows.iter().filter(is_fitful).count() {
        let fitful = counted(fitful as u64, "row is", "rows are");
        notes.push(format!(
            "{fitful} missing from some runs, and counted as zero there"
        ));
    }
    if !rows.iter().any(|row| row.presence() == Presence::Both) {
        notes.push("No row is on both sides: rows match by path, name, target and labels".into());
    }
    if let hidden @ 1.. = rows.len() - tree.len() {
        let hidden = counted(hidden as u64, "row", "rows");
        notes.push(format!("{hidden} left out: --rows all shows them"));
    }
    notes
}

fn verdicts(comparison: &Comparison, gate: &Gate) -> Vec<Verdict> {
    let growth = format!(
        "grew by {} or more in {}",
        gate.threshold, comparison.metric
    );
    let basis = match comparison.noise_is_judged {
        true => "beyond noise",
        false => "with noise not judged",
    };
    let listing = |finding, sentence: &dyn Fn(String) -> String| {
        let mut rows: Vec<&RowChange> = gate.rows(finding).map(|p| &comparison.rows[p]).collect();
        rows.sort_by_key(|row| Reverse(row.metric.size()));
        let mut sentence = sentence(counted(rows.len() as u64, "row", "rows"));
        if rows.len() > LISTED_FINDINGS {
            sentence += &format!(" (the largest {} follow)", count(LISTED_FINDINGS as u64));
        }
        let listed = rows.iter().take(LISTED_FINDINGS);
        let rows: Vec<_> = listed.map(|row| describe(row, comparison)).collect();
        (!rows.is_empty()).then_some(Verdict { sentence, rows })
    };
    let failed = listing(Finding::Regression, &|rows| {
        format!("Failed: {rows} {growth}, {basis}")
    });
    let passed = || {
        let mut sentence = format!("Passed: no row with 1% of the time {growth}, {basis}");
        if gate.whole_grew {
            let whole = percentage(comparison.in_spans);
            sentence += &format!(". But note the time in spans: {whole}");
        }
        let rows = Vec::new();
        Verdict { sentence, rows }
    };
    let doubtful = listing(Finding::Doubtful, &|rows| {
        format!("In doubt: {rows} {growth}, but within noise; more runs would tell")
    });
    [failed.unwrap_or_else(passed)]
        .into_iter()
        .chain(doubtful)
        .collect()
}

fn describe(row: &RowChange, comparison: &Comparison) -> (String, String) {
    let [old, new] = [row.metric.old, row.metric.new].map(|value| comparison.metric.show(value));
    let what = if gate::has_baseline(row, comparison) {
        format!("{old} to {new} ({})", percentage(row.metric))
    } else {
        let whole = percentage(comparison.in_spans);
        format!("new, with {new} (time in spans {whole})")
    };
    (path::of(row.place.row), what)
}
