//! Folds recursive calls into the outermost one.

use super::{Figures, Profile, Row, TreeBuilder};

/// Where a row of the recorded tree went.
#[derive(Clone, Copy)]
struct Placement {
    row: usize,
    /// The nearest detached row at or above it, past which nothing folds.
    barrier: Option<usize>,
}

impl Profile {
    /// The tree as the table shows it, with recursion folded.
    ///
    /// A row whose key is already on its path joins that ancestor, and its children move with it;
    /// folding does not cross a detached row. The ancestor's Time counts the outermost calls only,
    /// and the rows in between give up the time that recursed back. Calls, Self and the
    /// distributions keep every call.
    pub fn folded(&self) -> Profile {
        if !self.rows().any(repeats_an_ancestor) {
            return self.clone();
        }
        let mut tree = TreeBuilder::default();
        let mut placements: Vec<Placement> = Vec::with_capacity(self.rows().len());
        for row in self.rows() {
            let parent = row.parent().map(|parent| placements[parent.index()]);
            placements.push(place(&mut tree, row, parent));
        }
        tree.total_overflow_rows();
        rebuild_times_beside_overflow(&mut tree);
        for row in 0..tree.len() {
            tree.figures(row).raise_time_to_self();
        }
        tree.drop_idle_rows();
        tree.finish(self.run().clone())
    }
}

fn repeats_an_ancestor(row: Row) -> bool {
    row.ancestors().any(|ancestor| ancestor.key() == row.key())
}

fn place(tree: &mut TreeBuilder, row: Row, parent: Option<Placement>) -> Placement {
    if let Some(parent) = parent.filter(|_| !row.is_detached())
        && let Some(ancestor) = ancestor_to_join(tree, row, parent)
    {
        join(tree, row.figures(), parent.row, ancestor);
        return Placement {
            row: ancestor,
            ..parent
        };
    }
    let placed = tree.row(parent.map(|parent| parent.row), row.shared_key());
    tree.figures(placed).add(row.figures());
    let inherited = parent.and_then(|parent| parent.barrier);
    Placement {
        row: placed,
        barrier: row.is_detached().then_some(placed).or(inherited),
    }
}

fn ancestor_to_join(tree: &TreeBuilder, row: Row, parent: Placement) -> Option<usize> {
    let upwards = |&above: &usize| tree.parent(above).filter(|_| Some(above) != parent.barrier);
    std::iter::successors(Some(parent.row), upwards).find(|&above| **tree.key(above) == *row.key())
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
fn rebuild_times_beside_overflow(tree: &mut TreeBuilder) {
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
}
