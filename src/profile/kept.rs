//! Single calls that a profile keeps, each with the tree of calls beneath it.

use std::{cmp::Reverse, sync::Arc};

use super::Blame;

/// A field's name and value.
pub(crate) type FieldValue = (Arc<str>, Arc<str>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct KeptCalls {
    /// By row, then slowest first. A row can have more than `per_row`: also the slowest of those
    /// that ended since the previous snapshot, so that an interval has its own.
    pub(crate) slowest: Vec<CallTree>,
    /// The oldest calls that were open and had no open parent, oldest first. In these trees, the
    /// latency of an open call runs up to the snapshot.
    pub(crate) open: Vec<CallTree>,
    /// The setting `slowest`.
    pub(crate) per_row: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CallTree {
    /// Depth first, siblings by start. The first is the kept call, so there is always one.
    pub(crate) calls: Vec<CallNode>,
    /// The captured fields of the kept call's ancestors, the outermost first.
    pub(crate) inherited: Vec<FieldValue>,
}

/// One call, or several of one row taken together.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct CallNode {
    /// The first entry, in nanoseconds since recording began or was reset.
    pub(crate) start: u64,
    /// The last exit. For one call it is `start + latency`.
    pub(crate) end: u64,
    pub(crate) latency: u64,
    pub(crate) self_time: u64,
    pub(crate) critical: u64,
    /// Zero for a span that was never entered, and only leads to descendants.
    pub(crate) count: u64,
    /// How many of the `count` calls failed.
    pub(crate) failures: u64,
    /// How many of the others were cancelled.
    pub(crate) cancellations: u64,
    /// The row's index in the profile.
    pub(crate) row: usize,
    /// How many of the nodes that follow stand beneath this one.
    pub(crate) descendants: usize,
    /// The number in the name of the thread that the call last ran on.
    pub(crate) thread: Option<u64>,
    pub(crate) state: CallState,
    /// Its own captured fields.
    pub(crate) fields: Vec<FieldValue>,
    /// The cause of most of its own waiting.
    pub(crate) blame: Option<Arc<Blame>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CallState {
    #[default]
    Closed,
    /// Open, and entered on no thread.
    Waiting,
    Running,
}

impl CallTree {
    pub(crate) fn root(&self) -> &CallNode {
        &self.calls[0]
    }

    /// The indices of the calls directly beneath the one at `index`.
    pub(crate) fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let after = |index: usize| index + 1 + self.calls[index].descendants;
        let within = move |child| (child < after(index)).then_some(child);
        std::iter::successors(within(index + 1), move |&child| within(after(child)))
    }

    /// What it counts against the budget: the memory that it takes, and no less than in a file.
    fn bytes(&self) -> usize {
        let saved = |byte| match byte {
            0..0x20 => r"\u0000".len(),
            b'"' | b'\\' => 2,
            _ => 1,
        };
        let fields = (self.calls.iter().flat_map(|call| &call.fields)).chain(&self.inherited);
        let field_bytes = fields.map(|(name, value)| {
            size_of::<FieldValue>() + name.bytes().chain(value.bytes()).map(saved).sum::<usize>()
        });
        size_of::<Self>() + size_of_val(&self.calls[..]) + field_bytes.sum::<usize>()
    }

    /// A copy in which each call has the row that `row_of` gives, if it gives one for each.
    pub(super) fn moved(&self, row_of: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let mut copy = self.clone();
        for call in &mut copy.calls {
            call.row = row_of(call.row)?;
        }
        Some(copy)
    }
}

impl KeptCalls {
    pub(crate) fn trees(&self) -> impl Iterator<Item = &CallTree> {
        self.slowest.iter().chain(&self.open)
    }

    /// A copy for a tree whose rows `row_of` gives, without the calls that need any other row.
    pub(crate) fn moved(&self, row_of: impl Fn(usize) -> Option<usize>) -> Self {
        let moved = |trees: &[CallTree]| trees.iter().filter_map(|t| t.moved(&row_of)).collect();
        Self {
            slowest: moved(&self.slowest),
            open: moved(&self.open),
            per_row: self.per_row,
        }
    }

    /// Lets trees go until the rest take `budget` bytes at most. The row whose slowest call is the
    /// fastest gives way first, from its fastest call up, and the open calls last.
    pub(super) fn shrink_to(&mut self, budget: usize) {
        let mut bytes: usize = self.trees().map(CallTree::bytes).sum();
        if bytes <= budget {
            return;
        }
        let worst = |tree: &CallTree| self.of_row(tree.root().row)[0].root().latency;
        let mut ranking: Vec<usize> = (0..self.slowest.len()).rev().collect();
        ranking.sort_by_cached_key(|&index| worst(&self.slowest[index]));
        let mut stays = vec![true; ranking.len()];
        for index in ranking {
            if bytes > budget {
                bytes -= self.slowest[index].bytes();
                stays[index] = false;
            }
        }
        let mut stays = stays.into_iter();
        self.slowest.retain(|_| stays.next() == Some(true));
        while let Some(youngest) = self.open.pop_if(|_| bytes > budget) {
            bytes -= youngest.bytes();
        }
    }

    pub(crate) fn trees_mut(&mut self) -> impl Iterator<Item = &mut CallTree> {
        self.slowest.iter_mut().chain(&mut self.open)
    }

    /// Gives each call the row that `row_of` gives for its present one, and restores the order.
    pub(crate) fn renumber(&mut self, row_of: impl Fn(usize) -> usize) {
        for call in self.trees_mut().flat_map(|tree| &mut tree.calls) {
            call.row = row_of(call.row);
        }
        let rank = |tree: &CallTree| (tree.root().row, Reverse(tree.root().latency));
        (self.slowest).sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.cmp(b)));
    }

    /// All that are kept of one row.
    pub(crate) fn of_row(&self, row: usize) -> &[CallTree] {
        let before = |row| self.slowest.partition_point(|tree| tree.root().row < row);
        &self.slowest[before(row)..before(row + 1)]
    }
}
