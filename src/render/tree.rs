//! `view=tree`: the default table.

use std::fmt;

use super::sheet::Sheet;
use crate::{
    profile::Profile,
    report::{Column, HeatMap, Notes, Report, View, capturable, mark, outside, select::Item},
};

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    sheet(report, &report.tree(), notes).write(out)
}

/// `tree` is the report's.
pub(crate) fn sheet<'a>(report: &'a Report, tree: &'a Profile, notes: &'a mut Notes) -> Sheet<'a> {
    let selector = report.selector(View::Tree);
    let items = selector.tree(tree, &mut notes.left_out);
    let scale = report.scale(tree);
    let columns = report.columns(View::Tree, &items, &scale);
    // Whoever chooses the columns knows what to look for.
    if report.options.columns.is_none() {
        let medium = report.options.medium();
        let rows = (items.iter().filter_map(Item::row))
            .filter(|&row| capturable::has_calls_to_tell_apart(row, &scale));
        notes.extend(outside::note(tree, medium));
        notes.extend(capturable::notes(rows, tree.run(), medium));
    }
    let by_latency = columns.contains(&Column::OfLatency);
    let mut sheet = Sheet::new(report, notes, columns, scale);
    if by_latency {
        sheet.heat = HeatMap::with_latency(tree, &scale);
    }
    sheet.add_tree(&items, &mark::entries_within(tree), 0);
    sheet
}
