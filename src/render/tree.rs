//! `view=tree`: the default table.

use std::fmt;

use super::{
    Report, marks,
    notes::Notes,
    options::{Column, Sort},
    select::Selector,
    sheet::Sheet,
};
use crate::profile::columns::{P50, P99};

pub(super) const DEFAULT_ROWS: usize = 60;

const COLUMNS: &[Column] = {
    use Column::*;
    &[
        Time,
        OfParent,
        OfTotal,
        SelfTime,
        Waiting,
        Calls,
        P50,
        P99,
        Max,
        Sparkline,
        Cpu,
        SelfCpu,
        User,
        System,
        Allocations,
        Bytes,
        NetBytes,
        PeakBytes,
    ]
};

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let tree = report.tree();
    let selector = Selector::new(&report.options, Sort::First, DEFAULT_ROWS);
    let items = selector.tree(&tree, &mut notes.left_out);
    let scale = report.scale(&tree);
    let columns = report.columns(COLUMNS, &items, &scale);
    let headings = ("Timing Results", "Location");
    let mut sheet = Sheet::new(report, notes, headings, columns, scale);
    sheet.add_tree(&items, &marks::entries_within(&tree), 0);
    sheet.write(out)
}
