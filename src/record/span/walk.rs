//! The critical path through one call: from its end back to its start, along the children that it
//! waited for.

use std::{cmp::Reverse, ops::Range};

use super::SpanId;
use crate::record::row::RowId;

/// A task that answers over a channel ends a little after its parent has gone on. It may do so by
/// one part in this many of its length.
const OVERSHOOT_PARTS: u64 = 20;

/// A child that has closed, with its awaited part.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Child {
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// What the walk gives it.
    pub(crate) share: u64,
    pub(crate) row: RowId,
    /// Its span, if it is among its row's slowest calls.
    pub(crate) kept_as: Option<SpanId>,
    /// Where it is among its parent's descendants, while those are listed.
    pub(crate) position: u8,
    pub(crate) ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Finished,
    /// It has finished, and told so a little later. So it may be cut anywhere.
    Reported,
    /// Its parent dropped it, and no sibling is known to have ended the wait.
    Dropped,
    /// A sibling ended the wait, or may yet. It gets only what lies before that sibling's start.
    Lost,
    /// It stands for the shares of many calls laid end to end, so it may be cut anywhere.
    Many,
}

impl Child {
    pub(super) fn lose_to(&mut self, winner: &Self) {
        (self.end, self.ending) = (self.end.min(winner.end).max(self.start), Ending::Lost);
    }

    fn may_be_cut_at(&self, t: u64) -> bool {
        let is_near_end = self.end - t <= (self.end - self.start) / OVERSHOOT_PARTS;
        self.start < t
            && (is_near_end || !matches!(self.ending, Ending::Finished | Ending::Dropped))
    }
}

pub(super) fn sort(children: &mut [Child]) {
    children.sort_unstable_by_key(|child| {
        (
            child.end,
            child.ending != Ending::Lost,
            Reverse(child.start),
        )
    });
}

/// Gives each child its share of `awaited`, and leaves them in no order.
pub(super) fn walk(children: &mut [Child], awaited: Range<u64>) {
    sort(children);
    children.iter_mut().for_each(|child| child.share = 0);
    // Those before `earlier` end at or before `t`. Those from `later` on end after it, the nearest
    // first. Those in between are done with: a child that can't be cut at `t` never can be again.
    let (mut earlier, mut later, mut t) = (children.len(), children.len(), awaited.end);
    while t > awaited.start {
        while let Some(last) = children[..earlier].last()
            && (last.end > t || last.start == t)
        {
            earlier -= 1;
            let (end, is_candidate) = (last.end, last.end > t && last.may_be_cut_at(t));
            if is_candidate && children.get(later).is_none_or(|next| next.end > end) {
                later -= 1;
                children.swap(earlier, later);
            }
        }
        while later < children.len() && !children[later].may_be_cut_at(t) {
            later += 1;
        }

        let before = earlier.checked_sub(1);
        let before = before.filter(|&at| children[at].end > awaited.start);
        let after = Some(later).filter(|&at| at < children.len());
        let distance = |at: usize| (children[at].end.abs_diff(t), children[at].start);
        let nearest = match (before, after) {
            (Some(before), Some(after)) if distance(after) < distance(before) => after,
            (Some(at), _) | (None, Some(at)) => at,
            (None, None) => return,
        };
        let child = &mut children[nearest];
        let start = child.start.max(awaited.start);
        child.share = child.end.min(t) - start;
        t = start;
    }
}
