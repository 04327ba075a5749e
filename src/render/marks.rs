//! The marks after a row's name: `R`, `&`, `*` and `!`.

use super::{Report, notes::Notes};
use crate::{
    profile::{Nanos, Profile, Row, RowKind},
    text::units::{count, duration},
};

/// For each row, the entries that took place within its Time: ours is the cost of recording them.
pub(super) fn entries_within(tree: &Profile) -> Vec<u64> {
    let mut entries: Vec<u64> = tree.rows().map(|row| row.entries()).collect();
    for row in tree.rows().rev().filter(|row| !row.is_detached()) {
        if let Some(parent) = row.parent() {
            entries[parent.index()] = entries[parent.index()].saturating_add(entries[row.index()]);
        }
    }
    entries
}

/// The marks of `row`, each after a space. `notes` gets their explanations.
pub(super) fn of(row: Row, entries_within: u64, report: &Report, notes: &mut Notes) -> String {
    let overhead = report.profile.run().overhead.unwrap_or(0);
    let cost = Nanos::from(overhead) * Nanos::from(entries_within);
    let is_traced = row.kind() == RowKind::Span && !row.target().is_empty();
    let is_inflated = is_traced && cost > row.figures().time / 10;

    notes.recursive |= row.is_recursive();
    notes.detached |= row.is_detached();
    notes.overhead |= is_inflated;
    if row.running() > 0 {
        notes.running.push(running_note(row, report));
    }
    [
        (" R", row.is_recursive()),
        (" &", row.is_detached()),
        (" *", row.running() > 0),
        (" !", is_inflated),
    ]
    .into_iter()
    .filter_map(|(mark, applies)| applies.then_some(mark))
    .collect()
}

fn running_note(row: Row, report: &Report) -> String {
    let name = report.fitted(&report.name(row));
    let longest = duration(row.entry_time().provisional.max().into());
    let longest = report.options.medium().plain(longest);
    match row.running() {
        1 => format!("* {name} has been running for {longest}"),
        calls => format!(
            "* {name} has {} calls running, the oldest for {longest}",
            count(calls)
        ),
    }
}
