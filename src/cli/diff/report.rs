//! The words and figures of a comparison, as both the terminal and Markdown show them.

use std::cmp::Reverse;

use super::{
    comparison::{Comparison, Presence, RowChange},
    gate::{Finding, Judgement},
    lead::Lead,
    verdict::Verdict,
};
use crate::{
    Row,
    cli::{
        change::{ALPHA, Change, Trend, percentage},
        doubt::LISTED,
        look,
        measure::Measure,
        metric::Metric,
        path, paths,
        sentence::Sentence,
    },
    report::{Mark, Note, View},
    text::units::{count, counted},
};

/// The longest comment that GitHub takes.
pub(super) const MOST_CHARACTERS: usize = 65_536;

/// A line of a table.
#[derive(Debug)]
pub(super) struct Entry {
    pub(super) depth: usize,
    /// The user's text, not yet escaped.
    pub(super) name: String,
    pub(super) mark: Option<Mark>,
    /// What the figures are, where the rows differ in that.
    pub(super) measure: Option<Measure>,
    pub(super) old: String,
    pub(super) new: String,
    pub(super) difference: String,
    /// A percentage, `~`, `added` or `removed`.
    pub(super) change: String,
    /// Such as `1,000 to 500`, where they changed.
    pub(super) calls: Option<String>,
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

/// How much a report may show.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    /// The flag `--rows`, which regressions may exceed.
    pub(super) rows: usize,
    /// What no table or list may exceed, if Markdown would be too long without it.
    pub(super) squeezed_to: Option<usize>,
}

impl Room {
    pub(super) fn for_rows(rows: usize) -> Self {
        let squeezed_to = None;
        Self { rows, squeezed_to }
    }

    fn at_most(self, lines: usize) -> usize {
        lines.min(self.squeezed_to.unwrap_or(usize::MAX))
    }
}

#[derive(Debug)]
pub(super) struct Report {
    pub(super) lead: Lead,
    /// What the sides are, where that is not plain.
    pub(super) caption: Option<Sentence>,
    pub(super) title: String,
    pub(super) view: View,
    pub(super) tree: Vec<Entry>,
    pub(super) totals: [Entry; 2],
    pub(super) self_changes: Vec<Entry>,
    pub(super) notes: Vec<String>,
    pub(super) verdicts: Vec<Verdict>,
}

impl Report {
    pub(super) const SELF_TITLE: &str = "Largest changes in Self";

    pub(super) fn new(
        comparison: &Comparison,
        judgement: &Judgement,
        lead: &Lead,
        room: Room,
    ) -> Self {
        let (rows, gate) = (&comparison.rows, judgement.gate.as_ref());
        let fails = |row: usize| gate.is_some_and(|g| g.findings[row] == Finding::Regression);
        let tree_entry = |position: usize| {
            let row = &rows[position];
            let name = path::short_name(row.place.row).to_owned();
            let measure = row.choice.measure;
            let mut entry = entry(name, measure.metric(), row.metric, row.presence());
            if row.is_within_spread {
                (entry.difference, entry.change) = (String::new(), "~".to_owned());
            }
            Entry {
                measure: comparison.measures.only().is_none().then_some(measure),
                trend: if measure == Measure::Unjudged || row.is_within_spread {
                    Trend::Steady
                } else {
                    entry.trend
                },
                depth: row.place.row.depth(),
                mark: row.place.row.is_recursive().then_some(Mark::Recursive),
                calls: row.change_in_calls(),
                fails: fails(position),
                ..entry
            }
        };
        let self_entry = |position: usize| {
            let row = &rows[position];
            let path = path::of(row.place.row);
            entry(path, Metric::SELF_TIME, row.self_time, row.presence())
        };
        let total = |name: &str, change| entry(name.into(), Metric::TIME, change, Presence::Both);

        let tree: Vec<Entry> = (shown(rows, room, fails).map(tree_entry)).collect();
        let mut notes = notes(comparison, &tree);
        let failing = (0..rows.len()).filter(|&row| fails(row)).count();
        notes.extend(note_on_left_out(rows.len(), failing, &tree, room));
        let mut wall_time = total("Total", comparison.total);
        if comparison.caption.is_some() {
            // The lengths of two stretches were chosen, so they are neither better nor worse.
            (wall_time.difference, wall_time.change) = Default::default();
            wall_time.trend = Trend::Steady;
        }
        Self {
            lead: lead.clone(),
            caption: comparison.caption.clone(),
            title: title(comparison),
            view: comparison.view,
            totals: [total("Time in spans", comparison.in_spans), wall_time],
            self_changes: (comparison.largest_self_changes().into_iter())
                .take(room.at_most(usize::MAX))
                .map(self_entry)
                .collect(),
            notes,
            verdicts: Verdict::all(comparison, judgement, room.at_most(LISTED)),
            tree,
        }
    }

    /// Whether the tree needs a column that says what each row's figures are.
    pub(super) fn shows_measures(&self) -> bool {
        self.tree.iter().any(|entry| entry.measure.is_some())
    }

    /// Whether the tree needs a column for Calls.
    pub(super) fn shows_calls(&self) -> bool {
        self.tree.iter().any(|entry| entry.calls.is_some())
    }
}

fn title(comparison: &Comparison) -> String {
    match (
        &comparison.measures,
        comparison.runs.old,
        comparison.runs.new,
    ) {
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
    let trend = change.direction();
    let difference = match trend {
        Trend::Steady => String::new(),
        Trend::Worse => format!("+{}", metric.show(change.size())),
        Trend::Better => format!("-{}", metric.show(change.size())),
    };
    Entry {
        depth: 0,
        name,
        mark: None,
        measure: None,
        old: figure(change.old, Presence::Added),
        new: figure(change.new, Presence::Removed),
        difference,
        change: match presence {
            Presence::Added => "added".to_owned(),
            Presence::Removed => "removed".to_owned(),
            Presence::Both if change.is_noise() => "~".to_owned(),
            Presence::Both => percentage(change),
        },
        calls: None,
        trend: change.notable_direction(),
        fails: false,
    }
}

/// The positions of the rows to show, with their ancestors: every regression, then as many as fit
/// of those that hold the most time, where a change that is known to be real goes first.
fn shown(
    rows: &[RowChange],
    room: Room,
    fails: impl Fn(usize) -> bool,
) -> impl Iterator<Item = usize> {
    let mut ranking: Vec<usize> = (0..rows.len()).collect();
    ranking.sort_by_key(|&position| {
        let RowChange { metric, held, .. } = &rows[position];
        let is_real = metric.p_value.is_some() && metric.stands_out();
        Reverse((fails(position), is_real, held.old.max(held.new)))
    });
    let most = |position| {
        room.at_most(if fails(position) {
            usize::MAX
        } else {
            room.rows
        })
    };
    let ranking = ranking
        .into_iter()
        .map(|position| (position, most(position)));
    paths::with_ancestors(ranking, |position| rows[position].place.parent).into_iter()
}

fn notes(comparison: &Comparison, tree: &[Entry]) -> Vec<String> {
    let rows = &comparison.rows;
    let all_rows = counted(rows.len() as u64, "row", "rows");
    let mut notes = vec![if comparison.caption.is_some() {
        "One stretch a side is too little to judge noise: `timetree trend` does that over many saves"
            .to_owned()
    } else if comparison.noise_is_judged {
        format!("~ within noise: by a rank test at p = {ALPHA}, corrected for {all_rows}")
    } else {
        format!(
            "Too few runs to judge noise: for {all_rows}, give a directory of at least {} runs a side",
            comparison.runs_needed
        )
    }];
    if rows.iter().any(|row| row.is_within_spread) {
        notes.push("~ within the spread of the row's own calls".into());
    }
    if comparison.is_scaled {
        notes.push("Old's sums, such as Self and Calls, are scaled to the length of New".into());
    }
    notes.extend(comparison.measures.notes());
    if let Some(mark) = tree.iter().find_map(|entry| entry.mark) {
        notes.push(Note::on_mark(mark, comparison.view).text());
    }
    let mostly_waits = |row: Row| row.calls() >= 10 && row.waiting() > row.time();
    if comparison.named == Some(Metric::TIME) && rows.iter().any(|row| mostly_waits(row.place.row))
    {
        notes.push(
            "Time leaves out what calls await: with no --metric, diff compares latency there"
                .into(),
        );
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
    notes
}

fn note_on_left_out(rows: usize, failing: usize, tree: &[Entry], room: Room) -> Option<String> {
    if room.squeezed_to.is_none() {
        return look::note_on_rows(rows - tree.len());
    }
    let hidden = counted((rows - tree.len()) as u64, "row", "rows");
    let failing = failing - tree.iter().filter(|entry| entry.fails).count();
    Some(format!(
        "To stay under GitHub's limit of {} characters, long names are cut and {hidden} left out, \
         of which {} failed: --format json has everything",
        count(MOST_CHARACTERS as u64),
        count(failing as u64),
    ))
}
