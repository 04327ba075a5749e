//! The flat profile: one row per span, and the calls between them.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{Nanos, Profile, Row, RowKey, TreeBuilder};

/// The calls from one row of the flat profile to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Edge {
    /// `None` for calls at the top level.
    pub(crate) caller: Option<usize>,
    pub(crate) callee: usize,
    pub(crate) calls: u64,
    /// Of the outermost calls along this edge.
    pub(crate) time: Nanos,
}

impl Profile {
    /// One top-level row per span name and target, over all paths and labels, by Self descending:
    /// the data of `view=flat`.
    ///
    /// Time is that of the outermost calls plus any detached inner ones, so recursion counts once.
    /// Spans of one name from two callsites share a row, which is not recursive if one calls the other.
    ///
    /// Own latency, own waiting, errors, cancellations and the slowest calls are those of all paths.
    /// There is no
    /// Critical, since no row has a parent.
    #[must_use = "a profile never changes; this makes a new one"]
    pub fn flat(&self) -> Profile {
        let mut tree = TreeBuilder::default();
        let spans: Vec<Option<usize>> = (self.rows())
            .map(|row| is_called(row).then(|| tree.row(None, &Arc::new(row.key().bare()))))
            .collect();

        let callsites = self.callsites();
        let namesakes = self.outermost(|row| spans[row.index()]);
        let mut repeats = vec![false; tree.len()];
        for row in self.rows() {
            let Some(span) = spans[row.index()] else {
                continue;
            };
            repeats[span] |= namesakes[row.index()] != row.index();
            let same_callsite = |other: Row| callsites[other.index()] == callsites[row.index()];
            if let Some(distance) = row.ancestors().position(same_callsite) {
                let cycle = row.ancestors().take(distance + 1);
                for member in cycle.filter_map(|member| spans[member.index()]) {
                    tree.figures(member).recursive = true;
                }
            }
        }
        for row in self.rows() {
            let Some(span) = spans[row.index()] else {
                continue;
            };
            // Recursion that ran into `(overflow)` has lost its path, but not its nesting.
            let overflowed = row
                .parent()
                .is_some_and(|p| p.key().is_overflow() && p.depth() > 0);
            let nested = (overflowed && repeats[span] && !row.is_detached())
                || row.runs_within(|other| spans[other.index()] == Some(span));
            tree.figures(span).add_nested(row.figures());
            if !nested {
                tree.figures(span).add_inclusive(row.figures());
            }
        }

        let mut ranking: Vec<_> = (0..tree.len())
            .map(|span| (Reverse(tree.figures(span).self_time), span))
            .collect();
        ranking.sort_unstable();
        for (rank, (_, span)) in (0..).zip(ranking) {
            let figures = tree.figures(span);
            figures.first_entry = Some(rank);
            (figures.detached, figures.detached_time) = (false, 0);
            figures.detached_time_is_unknown = false;
            figures.split = figures.split.own();
            figures.raise_time_to_self();
        }
        tree.kept = self.kept().moved(|row| spans[row]);
        tree.finish(self.run().clone())
    }

    /// For each row, the index of its span in `flat`, which is this profile's flat one.
    pub(crate) fn spans(&self, flat: &Profile) -> Vec<Option<usize>> {
        let ranks: HashMap<&RowKey, usize> = flat.rows().map(|r| (r.key(), r.index())).collect();
        (self.rows())
            .map(|row| ranks.get(&row.key().bare()).copied())
            .collect()
    }

    /// The calls between the rows of `flat`, which is this profile's flat one, by time descending.
    pub(crate) fn edges(&self, flat: &Profile) -> Vec<Edge> {
        let spans = self.spans(flat);
        let ends: Vec<Option<(Option<usize>, usize)>> = (self.rows())
            .map(|row| {
                let caller = row.ancestors().find_map(|above| spans[above.index()]);
                Some((caller, spans[row.index()]?))
            })
            .collect();

        let mut edges = BTreeMap::new();
        for row in self.rows() {
            let Some((caller, callee)) = ends[row.index()] else {
                continue;
            };
            let edge = edges.entry((caller, callee)).or_insert(Edge {
                caller,
                callee,
                calls: 0,
                time: 0,
            });
            edge.calls = edge.calls.saturating_add(row.calls());
            if !row.runs_within(|other| ends[other.index()] == Some((caller, callee))) {
                let whole = flat.row(callee).figures().time;
                edge.time = edge.time.saturating_add(row.figures().time).min(whole);
            }
        }
        let mut edges: Vec<Edge> = edges.into_values().collect();
        edges.sort_by_key(|edge| Reverse(edge.time));
        edges
    }
}

/// `(overflow)` only holds other rows.
fn is_called(row: Row) -> bool {
    !row.key().is_overflow()
}
