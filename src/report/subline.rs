//! The lines that can stand under a row, to say more of it.

use super::{column::Column, note::Note, value::Value};
use crate::profile::Figures;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subline {
    /// For a row that was entered so often per call that its entries tell more than its calls.
    PerEntry,
}

impl Subline {
    pub(crate) const ALL: [Self; 1] = [Self::PerEntry];

    pub(crate) fn applies_to(self, row: &Figures) -> bool {
        match self {
            Self::PerEntry => row.entries() / 10 >= row.calls.max(1),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::PerEntry => "per entry",
        }
    }

    pub(crate) fn note(self) -> Note {
        let meaning = match self {
            Self::PerEntry => "the single polls or uses of the span above",
        };
        Note::on_subline(self.name(), meaning)
    }

    /// Whether the line is worth its place in a table that shows `column`.
    pub(crate) fn tells_in(self, column: Column) -> bool {
        match self {
            Self::PerEntry => column.is_statistic(),
        }
    }

    pub(crate) fn value(self, column: Column, row: &Figures) -> Value {
        match (self, column) {
            (Self::PerEntry, Column::Calls | Column::Entries) => Value::Count(row.entries()),
            (Self::PerEntry, _) => column.statistic(&row.entry_time.all()),
        }
    }
}
