//! `view=flat`: one line per span, as in Octave's profiler.

use std::fmt;

use super::sheet::Sheet;
use crate::report::{Notes, Report, Spans, Subline, View, select::Item};

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let spans = Spans::of(&report.subtrees_in_focus(notes));
    let scale = report.scale(&spans.flat);
    let selector = report.selector(View::Flat);
    let items = selector.list(spans.by_first_entry(), &scale, &mut notes.left_out);
    let columns = report.columns(View::Flat, &items, &scale);
    let mut sheet = Sheet::new(report, notes, columns, scale);
    let lead = |rank: &str| format!("{rank:>3}  ");
    sheet.table.name_heading.insert_str(0, &lead("#"));
    for item in &items {
        let rank = match item {
            Item::Row(row) => (row.index() + 1).to_string(),
            Item::More(_) => String::new(),
        };
        sheet.add_span(item, &spans.entries_within).lead = lead(&rank);
        if let Item::Row(row) = item {
            // These stand under the name, beyond the rank.
            sheet.add_sublines(*row, Subline::outcomes_of(*row), 1, &lead(""));
        }
    }
    sheet.write(out)
}
