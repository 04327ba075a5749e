//! Which thread ran what.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    time::Duration,
};

use super::{Figures, Nanos, Profile, Run, TreeBuilder, duration};

/// A thread, or several ended ones taken together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Thread {
    pub(crate) name: ThreadName,
    /// How many threads this stands for.
    pub(crate) count: u64,
    /// The time spent inside any span, less `blocked` waits.
    pub(crate) busy: Nanos,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum ThreadName {
    /// Threads are numbered from 1, in the order in which they first met a span.
    One { number: u64, name: Option<String> },
    /// All ended threads of one name.
    Ended { name: Option<String> },
    /// Ended threads past the limit on names.
    Others,
}

impl fmt::Display for ThreadName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::One { number, name } => {
                write!(f, "{} #{number}", name.as_deref().unwrap_or("thread"))
            }
            Self::Ended { name } => write!(f, "{} (ended)", name.as_deref().unwrap_or("unnamed")),
            Self::Others => f.write_str("(other threads)"),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Share {
    /// An index into the profile's threads.
    pub(crate) thread: usize,
    pub(crate) calls: u64,
    pub(crate) time: Nanos,
    pub(crate) self_time: Nanos,
}

/// One thread's part in a row, from [`Row::threads`](crate::Row::threads).
#[derive(Clone, Copy, Debug)]
pub struct ThreadShare<'a> {
    pub(super) thread: &'a Thread,
    pub(super) share: &'a Share,
}

impl<'a> ThreadShare<'a> {
    /// The name that the program gave the thread. Several threads can have the same.
    pub fn name(&self) -> Option<&'a str> {
        match &self.thread.name {
            ThreadName::One { name, .. } | ThreadName::Ended { name } => name.as_deref(),
            ThreadName::Others => None,
        }
    }

    /// The name in `view=threads`, such as `worker #3`, which tells the thread from the others.
    pub fn display_name(&self) -> String {
        self.thread.name.to_string()
    }

    /// The calls whose first entry was on this thread.
    pub fn calls(&self) -> u64 {
        self.share.calls
    }

    /// This thread's part of [`Row::time`](crate::Row::time).
    pub fn time(&self) -> Duration {
        duration(self.share.time)
    }

    /// This thread's part of [`Row::self_time`](crate::Row::self_time).
    pub fn self_time(&self) -> Duration {
        duration(self.share.self_time)
    }
}

impl Profile {
    /// For each thread, the indices of the rows that it ran.
    pub(crate) fn rows_by_thread(&self) -> Vec<Vec<usize>> {
        let mut rows = vec![Vec::new(); self.run().threads.len()];
        for row in self.rows() {
            for share in &row.figures().shares {
                if let Some(of_thread) = rows.get_mut(share.thread) {
                    of_thread.push(row.index());
                }
            }
        }
        rows
    }

    /// The rows that one thread `ran`, with their ancestors. They have only Calls, Time and Self.
    pub(crate) fn of_thread(&self, thread: usize, ran: &[usize]) -> Profile {
        // Most threads run a small part of a large tree, so only that part is looked at.
        let mut needed = BTreeSet::new();
        for row in ran.iter().map(|&index| self.row(index)) {
            row.upwards().all(|row| needed.insert(row.index()));
        }
        let mut tree = TreeBuilder::default();
        let mut placed = HashMap::with_capacity(needed.len());
        for row in needed.into_iter().map(|index| self.row(index)) {
            let parent = row.parent().map(|parent| placed[&parent.index()]);
            let copy = tree.row(parent, row.shared_key());
            placed.insert(row.index(), copy);
            let whole = row.figures();
            let share = whole.share_of(thread).copied().unwrap_or_default();
            *tree.figures(copy) = Figures {
                first_entry: whole.first_entry,
                detached: whole.detached,
                // Which thread ran the detached entries is not known.
                detached_time: (share.time.saturating_mul(whole.detached_time))
                    .checked_div(whole.time)
                    .unwrap_or(0),
                recursive: whole.recursive,
                calls: share.calls,
                time: share.time,
                self_time: share.self_time,
                ..Figures::default()
            };
        }
        tree.drop_idle_rows();
        tree.finish(Run {
            total: self.run().total,
            ..Run::default()
        })
    }
}
