//! What a reader must know about a row before trusting its figures.

use super::view::View;
use crate::profile::{Nanos, Profile, Row, RowKind, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Mark {
    Recursive,
    Detached,
    Running,
    /// Our own cost is over a tenth of the row's Time.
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
        let is_traced = row.kind() == RowKind::Span && !row.target().is_empty();
        Self::ALL.into_iter().filter(move |mark| match mark {
            Self::Recursive => row.is_recursive(),
            Self::Detached => row.is_detached() && row.parent().is_some(),
            Self::Running => row.running() > 0,
            Self::Overhead => is_traced && cost > row.figures().time / 10,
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

/// For each row, the entries that took place within its Time: ours is the cost of recording them.
pub(crate) fn entries_within(tree: &Profile) -> Vec<u64> {
    let mut entries: Vec<u64> = tree.rows().map(|row| row.entries()).collect();
    for row in tree.rows().rev().filter(|row| !row.is_detached()) {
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
