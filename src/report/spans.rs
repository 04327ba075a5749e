//! The rows of the views that add a span up over all its paths.

use super::mark;
use crate::profile::{Profile, Row};

/// The flat profile, with what it no longer knows of the tree that it came from.
pub(crate) struct Spans {
    pub(crate) flat: Profile,
    /// As [`mark::entries_within`], for the rows of `flat`.
    pub(crate) entries_within: Vec<u64>,
    first_entries: Vec<u64>,
}

impl Spans {
    pub(crate) fn of(tree: &Profile) -> Self {
        let flat = tree.flat();
        let mut first_entries = vec![u64::MAX; flat.rows().len()];
        for (row, span) in tree.rows().zip(tree.spans(&flat)) {
            if let (Some(span), Some(first_entry)) = (span, row.figures().first_entry) {
                first_entries[span] = first_entries[span].min(first_entry);
            }
        }
        Self {
            entries_within: mark::entries_within_spans(tree, &flat),
            flat,
            first_entries,
        }
    }

    pub(crate) fn by_first_entry(&self) -> Vec<Row<'_>> {
        let mut rows: Vec<Row> = self.flat.rows().collect();
        rows.sort_by_key(|row| self.first_entries[row.index()]);
        rows
    }
}
