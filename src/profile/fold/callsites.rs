//! Which rows are calls of the same callsite. Only those make recursion: `Client::send` may call
//! `Socket::send`.

use std::{collections::HashMap, hash::Hash};

use crate::profile::{Profile, Row, RowKind};

impl Profile {
    /// For each row, the index of the outermost row on its path with the same callsite, which may be
    /// the row itself. So two rows on one path share a callsite if they have the same number here.
    pub(crate) fn callsites(&self) -> Vec<usize> {
        let mut path: Vec<Row> = Vec::new();
        let mut callsites = Vec::with_capacity(self.rows().len());
        for (row, levels) in self.rows().zip(self.repeats()) {
            path.truncate(row.depth());
            let repeated = (row.depth().checked_sub(levels))
                .and_then(|depth| path.get(depth))
                .filter(|&&outer| span(outer) == span(row));
            callsites.push(repeated.map_or(row.index(), |outer| callsites[outer.index()]));
            path.push(row);
        }
        callsites
    }

    /// For each row, how many levels above it its callsite stands, or 0.
    pub(crate) fn repeats(&self) -> Vec<usize> {
        (self.rows().zip(self.repeats_by_location()))
            .map(|(row, by_location)| row.figures().repeats.unwrap_or(by_location))
            .collect()
    }

    /// As [`Profile::repeats`], going by the rows' locations alone.
    pub(crate) fn repeats_by_location(&self) -> Vec<usize> {
        (self.rows())
            .zip(self.outermost(|row| (span(row), row.location())))
            .map(|(row, outer)| row.depth() - self.row(outer).depth())
            .collect()
    }

    /// For each row, the index of the outermost row on its path that agrees with it in `feature`.
    pub(crate) fn outermost<'a, F: Hash + Eq>(
        &'a self,
        feature: impl Fn(Row<'a>) -> F,
    ) -> Vec<usize> {
        let mut latest = HashMap::new();
        (self.rows())
            .map(|row| {
                let outer = latest.entry(feature(row)).or_insert(row.index());
                if row.index() >= self.0.nodes[*outer].subtree_end {
                    *outer = row.index();
                }
                *outer
            })
            .collect()
    }
}

fn span(row: Row<'_>) -> (RowKind, &str, &str) {
    (row.kind(), row.name(), row.target())
}
