//! `view=flat`: one line per span, as in Octave's profiler.

use std::fmt;

use super::{
    Report, focus,
    notes::Notes,
    options::{Column, Sort},
    select::{Item, Selector},
    sheet::Sheet,
};
use crate::profile::{
    Profile, Row,
    columns::{P50, P99},
    marks,
};

pub(super) const DEFAULT_ROWS: usize = 20;

const COLUMNS: &[Column] = {
    use Column::*;
    &[
        SelfTime, OfAllSelf, Time, Waiting, Calls, P50, P99, Max, Sparkline, SelfCpu, SelfBytes,
    ]
};

/// The flat profile, with what it no longer knows of the tree that it came from.
pub(super) struct Spans {
    pub(super) flat: Profile,
    /// As [`marks::entries_within`], for the rows of `flat`.
    pub(super) entries_within: Vec<u64>,
    first_entries: Vec<u64>,
}

impl Spans {
    pub(super) fn of(tree: &Profile) -> Self {
        let flat = tree.flat();
        let mut first_entries = vec![u64::MAX; flat.rows().len()];
        for (row, span) in tree.rows().zip(tree.spans(&flat)) {
            if let (Some(span), Some(first_entry)) = (span, row.figures().first_entry) {
                first_entries[span] = first_entries[span].min(first_entry);
            }
        }
        Self {
            entries_within: marks::entries_within_spans(tree, &flat),
            flat,
            first_entries,
        }
    }

    pub(super) fn by_first_entry(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<Row> = self.flat.rows().collect();
        rows.sort_by_key(|row| self.first_entries[row.index()]);
        rows
    }
}

pub(super) fn write(report: &Report, out: &mut String, notes: &mut Notes) -> fmt::Result {
    let spans = Spans::of(&focus::subtrees(report, notes));
    let scale = report.scale(&spans.flat);
    let selector = Selector::new(&report.options, Sort::SelfTime, DEFAULT_ROWS);
    let items = selector.list(spans.by_first_entry(), scale.total, &mut notes.left_out);
    let columns = report.columns(COLUMNS, &items, &scale);
    let mut sheet = Sheet::new(report, notes, ("Flat Profile", "  #  Span"), columns, scale);
    for item in &items {
        let rank = match item {
            Item::Row(row) => (row.index() + 1).to_string(),
            Item::More(_) => String::new(),
        };
        let line = sheet.add_span(item, &spans.entries_within);
        line.name = format!("{rank:>3}  {}", line.name);
    }
    sheet.write(out)
}
