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
    #[inline]
    pub(crate) fn finished(row: RowId, awaited: Range<u64>) -> Self {
        Self {
            start: awaited.start,
            end: awaited.end,
            share: 0,
            row,
            kept_as: None,
            position: 0,
            ending: Ending::Finished,
        }
    }

    /// Replaces them by one block for each row, as long as its share among these children.
    pub(crate) fn unite_all(children: &mut Vec<Self>) {
        let end = children.iter().map(|child| child.end).max().unwrap_or(0);
        walk(children, 0..end);
        let rows = unite_by_row(children, 0);
        children.truncate(rows);
    }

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

/// Puts one child for each row at the front, and returns how many.
pub(super) fn unite_by_row(children: &mut [Child], parents_start: u64) -> usize {
    let with_share = children.iter().filter(|child| child.share > 0);
    let ends = with_share.map(|child| child.start.max(parents_start) + child.share);
    let mut end = ends.max().unwrap_or(0);

    children.sort_unstable_by_key(|child| child.row);
    for same_row in children.chunk_by_mut(|a, b| a.row == b.row) {
        let shares = same_row.iter_mut().map(|c| std::mem::take(&mut c.share));
        same_row[0].share = shares.sum();
    }
    children.sort_unstable_by_key(|child| Reverse(child.share));
    let rows = children.partition_point(|child| child.share > 0);
    for child in &mut children[..rows] {
        (child.start, child.end) = (end.saturating_sub(child.share), end);
        (child.kept_as, child.ending) = (None, Ending::Many);
        end = child.start;
    }
    rows
}
