//! What a call knows of its direct children, in order to split its latency.
//!
//! A child that closes while no other is open, and that was surely awaited, gets its share at once.
//! That is every child in synchronous code. The others wait here for `walk.rs`. Past 1,024, the oldest
//! become one block for each row. A block stays in the walk, so the shares always add up.

use std::ops::Range;

use super::{
    WAIT_NANOS,
    budget::Budget,
    walk::{self, Child, Ending},
};
use crate::profile::limit::UNSETTLED_CHILDREN;

/// So many may stay unsettled however little memory is left.
const ALWAYS_UNSETTLED: usize = 32;

#[derive(Clone, Default)]
pub(crate) struct Children {
    /// Those that have begun and not closed. Each can still take the share of a closed one.
    pub(crate) open: u32,
    /// Those of them that the call does not run itself.
    pub(crate) spawned: u32,
    /// When the latest of all began.
    pub(crate) latest_start: u64,
    /// The sum of the shares that are final.
    pub(crate) settled: u64,
    unsettled: Vec<Child>,
    /// How many have had to wait here.
    added: u32,
    /// With children of many rows, condensing leaves many. It is not worth doing again below this.
    condense_from: u32,
    budget: Budget,
}

impl Children {
    pub(super) fn new(budget: Budget) -> Self {
        Self {
            budget,
            ..Self::default()
        }
    }

    #[inline]
    pub(crate) fn are_settled(&self) -> bool {
        self.unsettled.is_empty()
    }

    /// Whether the call has had no child that took any time.
    pub(crate) fn are_none(&self) -> bool {
        self.open == 0 && self.settled == 0 && self.are_settled()
    }

    pub(crate) fn are_many(&self) -> bool {
        self.added as usize >= UNSETTLED_CHILDREN
    }

    #[inline]
    pub(crate) fn add_open(&mut self, is_spawned: bool) {
        self.open += 1;
        self.spawned += u32::from(is_spawned);
    }

    /// How many open ones the call polls.
    #[inline]
    pub(crate) fn polled(&self) -> u32 {
        self.open.saturating_sub(self.spawned)
    }

    /// Whether one that has no final share yet was under way after `time`.
    #[inline]
    pub(crate) fn has_any_since(&self, time: u64) -> bool {
        let is_later = |last: &Child| last.end > time && last.ending != Ending::Reported;
        self.open > 0 || self.unsettled.last().is_some_and(is_later)
    }

    /// Whether none of the unsettled ones ends after `time`.
    pub(crate) fn all_end_by(&self, time: u64) -> bool {
        // The latest are the likeliest not to.
        self.unsettled.iter().rev().all(|child| child.end <= time)
    }

    /// If not, [`Children::condense`] makes some.
    pub(crate) fn has_room(&self) -> bool {
        let length = self.unsettled.len();
        let is_full = length == self.unsettled.capacity();
        let most = if is_full && self.budget.is_spent() {
            ALWAYS_UNSETTLED
        } else {
            UNSETTLED_CHILDREN
        };
        length < most.max(self.condense_from as usize)
    }

    /// The parent's latest entry began at `entry`. A child that was dropped in it has lost to one that
    /// finished in it, as in a `select!`.
    pub(crate) fn add(&mut self, mut child: Child, entry: u64) {
        let newest = self.unsettled.iter_mut().rev();
        let in_entry = newest.take_while(|other| other.end >= entry);
        match child.ending {
            Ending::Dropped => {
                let mut finished = in_entry
                    .filter(|other| matches!(other.ending, Ending::Finished | Ending::Reported));
                if let Some(winner) = finished.next() {
                    child.lose_to(winner);
                }
            }
            _ if child.end >= entry => {
                // Those that were dropped before another that finished have lost already.
                for loser in in_entry.take_while(|other| other.ending == Ending::Dropped) {
                    loser.lose_to(&child);
                }
            }
            _ => {}
        }
        self.unsettled.push(child);
        self.added = self.added.saturating_add(1);
        let bytes = self.unsettled.capacity() * size_of::<Child>();
        self.budget.set(bytes);
    }

    /// For a wait that was ended from outside all spans. Those that ended meanwhile get no share, unless one
    /// ended just then: its task may have done the waking.
    pub(crate) fn drop_ended_in(&mut self, wait: Range<u64>) {
        let all = &mut self.unsettled;
        let earlier = all.iter().rposition(|child| child.end <= wait.start);
        let recent = earlier.map_or(0, |at| at + 1);
        let is_task = |child: &Child| child.ending != Ending::Reported;
        let may_have_woken =
            |child: &Child| is_task(child) && wait.end.saturating_sub(child.end) <= WAIT_NANOS;
        if !all[recent..].iter().any(may_have_woken) {
            all.extract_if(recent.., |child| is_task(child))
                .for_each(drop);
        }
    }

    /// Gives each unsettled child its final share of `awaited`, and tells `grant` of it.
    pub(crate) fn settle(&mut self, awaited: Range<u64>, mut grant: impl FnMut(&Child)) {
        walk::walk(&mut self.unsettled, awaited);
        for child in self.unsettled.drain(..).filter(|child| child.share > 0) {
            self.settled += child.share;
            grant(&child);
        }
    }

    /// Replaces the oldest children by one for each row, as long as their shares seem to be so far.
    /// `estimate` is told of each.
    ///
    /// They stay unsettled, as it is not known yet whether the call will wait for them, or for a
    /// child that is still open.
    #[cold]
    pub(crate) fn condense(&mut self, awaited: Range<u64>, estimate: impl FnMut(&Child)) {
        let all = &mut self.unsettled;
        walk::sort(all);
        // Those that may never be awaited must not drag the others along.
        let surely = all.partition_point(|child| child.end <= awaited.end);
        let group = if 2 * surely >= all.len() {
            0..surely
        } else {
            surely..all.len()
        };
        let end = all[group.end - 1].end;
        walk::walk(&mut all[group.clone()], awaited.start..end);
        walk::sort(&mut all[group.clone()]);

        let mut oldest = group.start..group.start + group.len() / 2;
        for at in oldest.clone() {
            // Nor may a block reach back into the awaited part by way of a child that began there.
            let Child { start, end, .. } = all[at];
            if all[at].share > 0 && start < awaited.end && awaited.end < end {
                all.swap(oldest.start, at);
                oldest.start += 1;
            }
        }
        all[oldest.clone()].iter().for_each(estimate);
        let left = walk::unite_by_row(&mut all[oldest.clone()], awaited.start);
        all.drain(oldest.start + left..oldest.end);
        self.condense_from = (all.len() + all.len() / 3 + 1) as u32;
    }

    /// For a snapshot's copy, when the original has been `settled` since.
    pub(crate) fn catch_up(&mut self, settled: u64) {
        if self.settled < settled {
            self.settled = settled;
            self.unsettled.clear();
        }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        (self.open, self.spawned, self.settled) = (0, 0, 0);
        (self.added, self.condense_from) = (0, 0);
        self.unsettled.clear();
        if self.budget.is_short() {
            self.unsettled = Vec::new();
            self.budget.set(0);
        }
    }
}
