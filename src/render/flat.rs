//! `view=flat`: one line per span, as in Octave's profiler.

use std::{collections::HashMap, fmt};

use super::{
    Report,
    columns::{P50, P99},
    focus, marks,
    notes::Notes,
    options::{Column, Sort},
    select::{Item, Selector},
    sheet::Sheet,
};
use crate::profile::{Profile, Row, RowKey};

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
        let ranks: HashMap<&RowKey, usize> = flat.rows().map(|r| (r.key(), r.index())).collect();
        let spans: Vec<Option<usize>> = (tree.rows())
            .map(|row| ranks.get(&row.key().bare()).copied())
            .collect();
        let mut entries_within = vec![0u64; ranks.len()];
        let mut first_entries = vec![u64::MAX; ranks.len()];
        for (row, entries) in tree.rows().zip(marks::entries_within(tree)) {
            let Some(span) = spans[row.index()] else {
                continue;
            };
            let first_entry = row.figures().first_entry.unwrap_or(u64::MAX);
            first_entries[span] = first_entries[span].min(first_entry);
            if !row.runs_within(|outer| spans[outer.index()] == Some(span)) {
                entries_within[span] = entries_within[span].saturating_add(entries);
            }
        }
        Self {
            flat,
            entries_within,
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
