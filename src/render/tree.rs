//! `view=tree`: the default table.

use std::fmt;

use super::sheet::Sheet;
use crate::report::{Column, HeatMap, Notes, Report, View, mark};

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let tree = report.tree();
    let selector = report.selector(View::Tree);
    let items = selector.tree(&tree, &mut notes.left_out);
    let scale = report.scale(&tree);
    let columns = report.columns(View::Tree, &items, &scale);
    let by_latency = columns.contains(&Column::OfLatency);
    let mut sheet = Sheet::new(report, notes, columns, scale);
    if by_latency {
        sheet.heat = HeatMap::with_latency(&tree, &scale);
    }
    sheet.add_tree(&items, &mark::entries_within(&tree), 0);
    sheet.write(out)
}
