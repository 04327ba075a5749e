//! Folds recursive calls into the outermost one.

mod callsites;
mod split;

use super::{Figures, Profile, Row, TreeBuilder};

impl Profile {
    /// The tree as the table shows it, with recursion folded.
    ///
    /// A row whose key and callsite are already on its path joins that ancestor, and its children
    /// move with it. The ancestor's Time counts the outermost calls only, and the rows in between
    /// give up the time that recursed back. Calls, Self and the distributions keep every call.
    /// So do own latency and own waiting, while Critical moves as Time does.
    ///
    /// Folding does not cross a detached row. But a chain of tasks, in which each spawns the next,
    /// folds into its first, and their Times add up.
    #[must_use = "a profile never changes; this makes a new one"]
    pub fn folded(&self) -> Profile {
        let callsites = self.callsites();
        if self.rows().all(|row| callsites[row.index()] == row.index()) {
            return self.clone();
        }
        let mut tree = TreeBuilder::default();
        let mut placed: Vec<usize> = Vec::with_capacity(self.rows().len());
        for (row, joined) in self
            .rows()
            .zip(self.joins_of(|row| row.is_detached(), is_next_in_chain))
        {
            let parent = row.parent().map(|parent| placed[parent.index()]);
            placed.push(match parent.zip(joined) {
                Some((_, outer)) if row.is_detached() => {
                    join_chain(tree.figures(placed[outer]), row.figures());
                    placed[outer]
                }
                Some((parent, outer)) => {
                    join(&mut tree, row.figures(), parent, placed[outer]);
                    placed[outer]
                }
                None => place(
                    &mut tree,
                    row,
                    parent,
                    callsites[row.index()] != row.index(),
                ),
            });
        }
        tree.total_overflow_rows();
        let rebuilt = rebuild_times_beside_overflow(&mut tree);
        split::rebuild(&mut tree, self, &placed, &rebuilt);
        tree.kept = self.kept().moved(|row| Some(placed[row]));
        tree.cohorts = self.cohorts().clone().moved(|row| Some(placed[row]));
        for row in 0..tree.len() {
            tree.figures(row).raise_time_to_self();
        }
        tree.drop_idle_rows();
        tree.finish(self.run().clone())
    }

    /// For each row, the index of the ancestor that it is folded into. Nothing folds past a row that
    /// `is_barrier`.
    #[cfg(feature = "export")]
    pub(crate) fn joins(&self, is_barrier: impl Fn(Row) -> bool) -> Vec<Option<usize>> {
        self.joins_of(is_barrier, |_| false)
    }

    /// As `joins`, but a row that `ignores_barriers` can join any ancestor.
    fn joins_of(
        &self,
        is_barrier: impl Fn(Row) -> bool,
        ignores_barriers: impl Fn(Row) -> bool,
    ) -> Vec<Option<usize>> {
        let callsites = self.callsites();
        let mut joins: Vec<Option<usize>> = Vec::with_capacity(callsites.len());
        for row in self.rows() {
            let folded_parent = |inner: &Row| {
                let parent = inner
                    .parent()
                    .filter(|_| ignores_barriers(row) || !is_barrier(*inner))?
                    .index();
                Some(self.row(joins[parent].unwrap_or(parent)))
            };
            let callsite = callsites[row.index()];
            let first = (callsite != row.index())
                .then(|| folded_parent(&row))
                .flatten();
            let joined = std::iter::successors(first, folded_parent)
                .find(|outer| callsites[outer.index()] == callsite && outer.key() == row.key());
            joins.push(joined.map(|outer| outer.index()));
        }
        joins
    }
}

/// Whether none of the row's time is its parent's, so that it can be added to an ancestor's whole.
fn is_next_in_chain(row: Row) -> bool {
    let figures = row.figures();
    !figures.detached_time_is_unknown
        && figures.detached_time > 0
        && figures.detached_time == figures.time
}

fn join_chain(first: &mut Figures, next: &Figures) {
    let was = (first.detached, first.detached_time);
    first.add(next);
    first.recursive = true;
    // The mark tells of the row's own parent, which a later task never had.
    (first.detached, first.detached_time) = match was {
        (false, _) => was,
        (true, _) => (true, first.detached_time),
    };
}

fn place(tree: &mut TreeBuilder, row: Row, parent: Option<usize>, repeats: bool) -> usize {
    let placed = tree.row(parent, row.shared_key());
    let figures = tree.figures(placed);
    figures.add(row.figures());
    // Rows that are united keep one location, which must not make recursion of namesakes.
    figures.repeats = (!repeats).then_some(0);
    placed
}

fn join(tree: &mut TreeBuilder, inner: &Figures, parent: usize, ancestor: usize) {
    let mut between = parent;
    while between != ancestor {
        let is_overflow = tree.key(between).is_overflow();
        let figures = tree.figures(between);
        figures.subtract_inclusive(inner);
        figures.recursive = !is_overflow;
        between = tree.parent(between).unwrap_or(ancestor);
    }
    let outermost = tree.figures(ancestor);
    outermost.add_nested(inner);
    outermost.recursive = true;
}

/// Where recursion ran past a limit, the rows that led there still hold the time that is now under
/// `(overflow)`, and nothing says how much each holds. Self is exact, so Time is built up from it.
/// Returns which rows these are.
fn rebuild_times_beside_overflow(tree: &mut TreeBuilder) -> Vec<bool> {
    let mut holds_overflow = vec![false; tree.len()];
    for row in (0..tree.len()).filter(|&row| tree.key(row).is_overflow()) {
        if let Some(parent) = tree.parent(row) {
            holds_overflow[parent] = true;
        }
    }
    let mut rebuilt = vec![false; tree.len()];
    for row in 0..tree.len() {
        let below = |parent: usize| holds_overflow[parent] || rebuilt[parent];
        rebuilt[row] = tree.parent(row).is_some_and(below);
        if rebuilt[row] {
            tree.figures(row).drop_descendants();
        }
    }
    tree.add_upwards(|parent, child, figures| {
        if rebuilt[parent] && !child.detached {
            let waiting = figures.waiting;
            figures.add_inclusive(child);
            figures.waiting = waiting;
        }
    });
    rebuilt
}
