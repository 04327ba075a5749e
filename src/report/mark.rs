//! What a reader must know about a row before trusting its figures.

use super::view::View;
use crate::profile::{Figures, Nanos, Profile, Row, RowKind, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Mark {
    Recursive,
    /// At least a tenth of the row's Time was in detached entries.
    Detached,
    Running,
    /// Our own cost is over a tenth of the row's Elapsed, so never in a row that mostly awaits.
    Overhead,
}

impl Mark {
    pub(crate) const ALL: [Self; 4] = [
        Self::Recursive,
        Self::Detached,
        Self::Running,
        Self::Overhead,
    ];

    /// `entries_within` is the row's figure from [`entries_within`].
    pub(crate) fn of(row: Row, entries_within: u64, run: &Run) -> impl Iterator<Item = Self> {
        let cost = Nanos::from(run.overhead.unwrap_or(0)) * Nanos::from(entries_within);
        let is_traced = row.kind() == RowKind::Span && !row.target().is_empty() && !row.is_query();
        Self::ALL.into_iter().filter(move |mark| match mark {
            Self::Recursive => row.is_recursive(),
            Self::Detached => is_detached(row.figures()) && row.parent().is_some(),
            Self::Running => row.running() > 0,
            Self::Overhead => is_traced && cost > row.figures().elapsed() / 10,
        })
    }

    pub(crate) fn symbol(self) -> char {
        match self {
            Self::Recursive => 'R',
            Self::Detached => '&',
            Self::Running => '*',
            Self::Overhead => '!',
        }
    }

    /// What the mark says of a row of `view`.
    pub(crate) fn meaning(self, view: View) -> String {
        let meaning = match self {
            Self::Recursive if view.outline().is_by_span => {
                "recursive: Time counts the outermost calls only"
            }
            Self::Recursive => "recursive: inner calls are folded into the outermost row",
            Self::Detached => {
                "detached: ran outside its parent's Time, as on another thread or task"
            }
            Self::Running => "running: still entered, and counted with its time so far",
            Self::Overhead => return Self::overhead_of("timing"),
        };
        meaning.to_owned()
    }

    pub(super) fn overhead_of(timing: &str) -> String {
        format!("overhead: {timing} is over 10% of Time; instrument less finely")
    }
}

/// Whether enough of the row was detached to be worth the mark.
pub(crate) fn is_detached(row: &Figures) -> bool {
    row.detached && row.detached_time >= row.time / 10
}

/// Whether the row has that mark although at least a tenth of it ran within its parent.
pub(super) fn is_partly_detached(row: &Figures) -> bool {
    is_detached(row) && row.time.saturating_sub(row.detached_time) > row.time / 10
}

/// For each row, the entries that took place within its Time: ours is the cost of recording them.
pub(crate) fn entries_within(tree: &Profile) -> Vec<u64> {
    let mut entries: Vec<u64> = tree.rows().map(|row| row.entries()).collect();
    let is_within =
        |row: &Row| !row.is_detached() || row.figures().detached_time < row.figures().time / 2;
    for row in tree.rows().rev().filter(is_within) {
        if let Some(parent) = row.parent() {
            entries[parent.index()] = entries[parent.index()].saturating_add(entries[row.index()]);
        }
    }
    entries
}

/// As [`entries_within`], for the rows of `flat`, which is the flat profile of `tree`.
pub(crate) fn entries_within_spans(tree: &Profile, flat: &Profile) -> Vec<u64> {
    let spans = tree.spans(flat);
    let mut within = vec![0u64; flat.rows().len()];
    for (row, entries) in tree.rows().zip(entries_within(tree)) {
        if let Some(span) = spans[row.index()]
            && !row.runs_within(|outer| spans[outer.index()] == Some(span))
        {
            within[span] = within[span].saturating_add(entries);
        }
    }
    within
}
