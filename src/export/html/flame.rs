//! Places the flame graph's frames along an axis of nanoseconds.

use serde::Serialize;

use crate::profile::{Nanos, Profile, Row};

/// A frame is as wide as its row's Time, or wider if that is what its children need: detached
/// work runs outside its parent's Time and can be any multiple of it.
#[derive(Debug, Serialize)]
pub(super) struct Flame {
    starts: Vec<Nanos>,
    widths: Vec<Nanos>,
    /// Where the last top-level frame ends.
    extent: Nanos,
    levels: usize,
}

impl Flame {
    pub(super) fn of(profile: &Profile) -> Self {
        let size = profile.rows().len();
        let mut flame = Self {
            starts: vec![0; size],
            widths: vec![0; size],
            extent: 0,
            levels: profile.rows().map(|row| row.depth() + 1).max().unwrap_or(0),
        };
        for row in profile.rows().rev() {
            let needed = (row.children().map(|child| flame.widths[child.index()]))
                .fold(row.figures().self_time, Nanos::saturating_add);
            flame.widths[row.index()] = needed.max(row.figures().time);
        }
        flame.extent = flame.line_up(profile.top_rows(), 0);
        for row in profile.rows() {
            flame.line_up(row.children(), flame.starts[row.index()]);
        }
        flame
    }

    /// From the top, the widest frame of each level: where the time went, on whatever thread.
    pub(super) fn costliest_path<'a>(&self, profile: &'a Profile) -> impl Iterator<Item = Row<'a>> {
        let rank = |row: &Row| std::cmp::Reverse(self.widths[row.index()]);
        std::iter::successors(profile.top_rows().min_by_key(rank), move |row| {
            row.children().min_by_key(rank)
        })
    }

    /// Returns where the last of `siblings` ends. Detached rows come last, so that the others stand
    /// under their parent's own Time.
    fn line_up<'a>(&mut self, siblings: impl Iterator<Item = Row<'a>>, start: Nanos) -> Nanos {
        let mut siblings: Vec<Row> = siblings.collect();
        siblings.sort_by_key(Row::is_detached);
        siblings.iter().fold(start, |start, row| {
            self.starts[row.index()] = start;
            start.saturating_add(self.widths[row.index()])
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::profile::{RowKey, RowKind, Run, TreeBuilder};

    #[test]
    fn detached_work_widens_its_ancestors_and_stands_last() {
        let mut tree = TreeBuilder::default();
        let mut add = |parent, name, time, self_time, detached| {
            let row = tree.row(parent, &Arc::new(RowKey::new(RowKind::Span, name, "")));
            let figures = tree.figures(row);
            (figures.time, figures.self_time) = (time, self_time);
            (figures.detached, figures.first_entry) = (detached, Some(row as u64));
            Some(row)
        };
        let main = add(None, "main", 30, 20, false);
        let spawn = add(main, "spawn", 10, 6, false);
        add(spawn, "worker", 400, 400, true);
        add(spawn, "join", 4, 4, false);
        add(None, "exit", 50, 50, false);
        let profile = tree.finish(Run::default());

        let flame = Flame::of(&profile);
        assert_eq!(flame.widths, [430, 410, 400, 4, 50]);
        assert_eq!(flame.starts, [0, 0, 4, 0, 430]);
        assert_eq!((flame.extent, flame.levels), (480, 3));
        let path: Vec<_> = flame.costliest_path(&profile).map(|r| r.name()).collect();
        assert_eq!(path, ["main", "spawn", "worker"]);
    }
}
