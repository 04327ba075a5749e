//! The calls that have closed beneath an open one, in case it turns out to be among the slowest.

use std::mem;

use super::{Calls, Captured, Fields, allowance::Allowance, by_row::ByRow};
use crate::{profile::limit::CALLS_PER_TREE, record::row::RowId};

/// So many may be listed however little memory is left.
const ALWAYS_LISTED: usize = 8;

/// They are listed one by one while there is room, and from then on all merged by row.
#[derive(Clone, Default)]
pub(crate) struct Descendants {
    /// Each after its own descendants.
    listed: Vec<Calls>,
    /// In the order of `listed`.
    pub(crate) captured: Captured,
    merged: ByRow,
    allowance: Allowance,
}

impl Descendants {
    pub(super) fn new(allowance: Allowance) -> Self {
        Self {
            merged: ByRow::new(allowance.sibling()),
            allowance,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub(crate) fn is_merged(&self) -> bool {
        self.merged.len() > 0
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.listed.len() + self.merged.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Calls> {
        (self.listed.iter()).chain(self.merged.iter().take(self.merged.len()))
    }

    /// Adds a child, and returns its position. It is made right where it goes, which saves a copy.
    #[inline(always)]
    pub(crate) fn add(&mut self, row: RowId, child: impl Fn() -> Calls) -> u8 {
        if self.is_merged() || !self.make_room(1) {
            self.merged.add(row, child);
            return 0;
        }
        self.listed.push(child());
        (self.listed.len() - 1) as u8
    }

    /// Gives a child its share of the critical path.
    pub(crate) fn grant(&mut self, position: u8, row: RowId, share: u64) {
        let listed = self.listed.get_mut(usize::from(position));
        if let Some(calls) = listed.or_else(|| self.merged.get_mut(row)) {
            calls.critical = calls.critical.saturating_add(share);
        }
    }

    #[inline(never)]
    pub(crate) fn merge(&mut self) {
        (self.listed.iter()).for_each(|&calls| self.merged.add(calls.row, || calls));
        self.clear_list();
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.clear_list();
        if self.is_merged() {
            self.merged.clear();
        }
    }

    /// Moves in what lies beneath the next child, and its fields. Returns how many of each are listed.
    #[inline(never)]
    pub(crate) fn take_over(&mut self, below: &mut Self, fields: &Fields) -> (u8, u8) {
        let count = below.listed.len();
        // The list moves up a chain of only children, and nothing is copied.
        if self.len() == 0 && count > 0 {
            mem::swap(&mut self.listed, &mut below.listed);
            mem::swap(&mut self.allowance, &mut below.allowance);
        }
        if self.is_merged() || below.is_merged() || !self.make_room(below.listed.len() + 1) {
            self.merge();
            // What memory is left goes to the direct children, which include all beneath them.
            if self.allowance.is_spent() {
                return (0, 0);
            }
            if below.merged.len() > self.merged.len() {
                mem::swap(&mut self.merged, &mut below.merged);
            }
            below
                .iter()
                .for_each(|&calls| self.merged.add(calls.row, || calls));
            return (0, 0);
        }
        if !below.listed.is_empty() {
            self.listed.extend_from_slice(&below.listed);
        }
        if fields.is_empty() && below.captured.is_empty() {
            return (count as u8, 0);
        }
        self.captured.add(&below.captured);
        let own = self.captured.add_fields(fields);
        self.charge();
        if self.listed.len() > ALWAYS_LISTED && self.allowance.is_spent() {
            self.merge();
        }
        (count as u8, own)
    }

    fn charge(&mut self) {
        (self.allowance).set(self.listed.capacity() * size_of::<Calls>() + self.captured.bytes());
    }

    /// If there is no room for `more`, it merges the list and returns false.
    #[inline(always)]
    fn make_room(&mut self, more: usize) -> bool {
        let needed = self.listed.len() + more;
        needed <= self.listed.capacity() || self.grow_or_merge(needed)
    }

    #[cold]
    fn grow_or_merge(&mut self, needed: usize) -> bool {
        // The call that they all stand beneath takes one place in a tree.
        let most = CALLS_PER_TREE - 1;
        if needed > most || (needed > ALWAYS_LISTED && self.allowance.is_spent()) {
            self.merge();
            return false;
        }
        let capacity = needed.next_power_of_two().min(most);
        self.listed.reserve_exact(capacity - self.listed.len());
        self.charge();
        true
    }

    #[inline(always)]
    fn clear_list(&mut self) {
        self.listed.clear();
        self.captured.clear();
        if self.listed.capacity() > ALWAYS_LISTED && self.allowance.is_short() {
            (self.listed, self.captured) = Default::default();
            self.allowance.set(0);
        }
    }
}
