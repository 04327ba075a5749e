//! The marks after a row's name: `R`, `&`, `*` and `!`.

use super::{Report, notes::Notes};
pub(super) use crate::profile::marks::entries_within;
use crate::{
    profile::{Row, marks::Mark},
    text::units::{count, duration},
};

/// The marks of `row`, each after a space. `notes` gets their explanations.
pub(super) fn of(row: Row, entries_within: u64, report: &Report, notes: &mut Notes) -> String {
    let marks: Vec<Mark> = Mark::of(row, entries_within, report.profile.run()).collect();
    notes.recursive |= row.is_recursive();
    notes.detached |= marks.contains(&Mark::Detached);
    notes.overhead |= marks.contains(&Mark::Overhead);
    if row.running() > 0 {
        notes.running.push(running_note(row, report));
    }
    marks.iter().flat_map(|mark| [' ', mark.symbol()]).collect()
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
